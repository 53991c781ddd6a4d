"""The classical cascades, on one scanner."""
