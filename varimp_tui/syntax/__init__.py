"""The formula language: trees, the operator table, parsing and printing."""
