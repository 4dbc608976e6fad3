"""Where annotators work: what they are sent, the page with its scripts, and their comments."""
