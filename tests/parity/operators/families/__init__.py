"""Each module here holds the generators of one family of operators."""
