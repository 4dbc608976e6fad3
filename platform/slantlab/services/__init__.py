"""The processes behind `slantlab up`."""
