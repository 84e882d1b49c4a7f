"""Choosing the drivers, which waits for neither the search nor the forest."""
