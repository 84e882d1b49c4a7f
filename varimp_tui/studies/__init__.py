"""Studies: a grid of runs from a plan, and the built-in plans that reproduce the thesis."""
