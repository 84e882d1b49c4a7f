"""The views behind the tabs of the Data and Results pages."""
