"""The window of `live` and of `track --show`."""
