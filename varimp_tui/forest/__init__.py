"""The regression forest and its importance measures."""
