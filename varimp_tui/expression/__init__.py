"""Formulas: trees, parsing, printing, calculus, export and single-model importance."""
