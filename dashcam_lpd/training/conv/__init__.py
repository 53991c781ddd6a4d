"""Training the two-level convolutional cascade."""
