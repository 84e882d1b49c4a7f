"""Held-out tests that give each input a role, and the curve of how few are enough."""
