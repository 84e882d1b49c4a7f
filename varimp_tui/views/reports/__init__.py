"""Results as files to take away: the HTML and Markdown reports, and CSV."""
