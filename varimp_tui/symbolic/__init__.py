"""Symbolic regression by Pareto genetic programming."""
