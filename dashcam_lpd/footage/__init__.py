"""What the user's inputs hold: which files, from which camera, recorded when."""
