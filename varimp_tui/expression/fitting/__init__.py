"""Fitting the constants of one formula, from a start or from none."""
