"""One vehicle's folder of evidence."""
