"""Results as tables, charts and reports, shared by the commands and the app."""
