"""The extractor that reads an article's events together, as one story."""
