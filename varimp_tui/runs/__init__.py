"""The plan of a run, what executes it, and the folder that stores it."""
