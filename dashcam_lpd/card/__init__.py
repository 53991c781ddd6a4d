"""Tracking many clips as one recording: each is analysed alone, and then joined to the one before."""
