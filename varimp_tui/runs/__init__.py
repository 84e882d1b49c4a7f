"""A run on disk: its folder, and the runner process that sees it through."""
