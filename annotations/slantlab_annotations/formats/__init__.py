"""Files in and out. Nothing here needs Django, a database or a model."""
