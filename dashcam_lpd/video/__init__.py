"""Reading and writing video files and streams."""
