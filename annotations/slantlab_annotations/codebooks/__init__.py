"""Editing what a project asks, without harm to the answers that it has."""
