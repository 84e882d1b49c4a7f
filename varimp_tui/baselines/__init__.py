"""Linear, projection and network methods to compare the engines with."""
