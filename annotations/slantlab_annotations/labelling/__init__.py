"""Saving people's work, and what it comes to."""
