"""Elementary discourse units (EDUs): the clauses that the leaning model reads."""
