"""Which articles, and which of their sentences and edges, are worth a person's time."""
