"""What a flag found, in BASIL's terms: the kind of bias, its words, and for or against whom."""
