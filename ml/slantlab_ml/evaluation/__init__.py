"""Scores on public corpora, beside the published ones."""
