"""How the drivers act: curves, pairs, prediction intervals, and the contributions to one row's prediction."""
