"""Handing out work: which article comes next, to whom, and under which conditions."""
