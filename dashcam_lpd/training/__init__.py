"""Trainers. Nothing here is imported at run time."""
