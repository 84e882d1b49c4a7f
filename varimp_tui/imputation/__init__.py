"""Missing cells filled from similar rows."""
