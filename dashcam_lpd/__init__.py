"""Find and follow licence plates in dashcam video."""
