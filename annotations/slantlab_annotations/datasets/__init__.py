"""Labels and graphs on their way out: exports and snapshots."""
