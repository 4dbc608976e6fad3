"""Retraining from a snapshot, and promoting the result."""
