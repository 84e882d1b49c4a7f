"""The pages of a table that has not been run yet."""
