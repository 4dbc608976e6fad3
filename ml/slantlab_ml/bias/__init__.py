"""Sentence-level bias over the event relation graph (Lei and Huang, NAACL 2024)."""
