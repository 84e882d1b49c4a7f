"""Tests that give each input a role, and the nested cross-validation that scores their choice."""
