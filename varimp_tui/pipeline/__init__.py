"""The table of stages, and the one loop over it."""
