"""Writes each language's operator functions, with their documentation, from the registry."""
