"""Compares each operator with MXNet's. docs/testing.md says how to write a family's cases."""

from operators.case import Case, Sampling, cases
from operators.draw import ALL_TYPES, DEFAULT, FLOATS, INTEGERS, Draw

__all__ = ["ALL_TYPES", "DEFAULT", "FLOATS", "INTEGERS", "Case", "Draw", "Sampling", "cases"]
