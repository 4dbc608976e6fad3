"""The models, their training and their evaluation. Nothing here knows Django."""
