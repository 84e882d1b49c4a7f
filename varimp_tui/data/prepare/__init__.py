"""From a typed table to a dataset: select, fit a recipe, and transform with it."""
