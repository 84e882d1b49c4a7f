"""What a chart shows, and how a terminal draws it."""
