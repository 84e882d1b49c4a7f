"""The types of what a run reports. Their JSON is the public format: add to it, never rename or remove."""
