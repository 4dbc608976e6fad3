"""The statistics of a labelling study: how far people agree, and what their labels say about a corpus."""
