"""Pages and endpoints that show all the stages together."""
