"""The built-in tables."""
