"""What any layer may use. Nothing here loads NumPy, OpenCV or FFmpeg, so the command line starts at once."""
