"""The pages of a run's result."""
