"""Setting up outside models, asking them, and choosing what their answers are for."""
