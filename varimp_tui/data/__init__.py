"""From a file to a table to a prepared dataset."""
