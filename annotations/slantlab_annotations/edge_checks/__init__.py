"""Single questions about two events, as work of their own."""
