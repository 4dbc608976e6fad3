"""Articles, whose text never changes after import."""
