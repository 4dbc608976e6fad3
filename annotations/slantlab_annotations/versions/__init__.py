"""A project's model versions, and which of them serves."""
