"""What follows an import: near-duplicates, held-out parts, page furniture and the search index."""
