"""Training the classical cascades."""
