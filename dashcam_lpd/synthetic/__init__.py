"""Rendered dashcam clips with true tracks and text: the samples, and the tests' footage."""
