"""Training the plate reader."""
