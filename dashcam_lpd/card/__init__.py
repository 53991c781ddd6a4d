"""Running many clips: finding them, tracking them side by side, joining them and resuming."""
