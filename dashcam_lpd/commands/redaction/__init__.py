"""Covering plates so that a clip can be shared."""
