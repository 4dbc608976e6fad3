"""Explanations on request, kept for each model version."""
