"""What each built-in study makes of its runs: the charts, and whether the thesis's findings held."""
