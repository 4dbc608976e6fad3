"""Article leaning by structured attention over discourse units (Devatine et al., 2023)."""
