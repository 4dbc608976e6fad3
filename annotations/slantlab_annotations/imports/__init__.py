"""Files into a project: articles, the labels that came with them, and their analysis."""
