"""The forest, for numbers and for classes, and its importance measures."""
