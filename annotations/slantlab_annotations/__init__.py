"""The Django apps, one for each stage that an article passes through."""
