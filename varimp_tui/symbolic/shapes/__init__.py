"""Known shapes along one input, as rivals of what the search breeds."""
