"""Rates and differences, with intervals, from the blind random sample."""
