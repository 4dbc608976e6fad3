"""Readers for public corpora, each in the layout that its makers publish."""
