"""Reading the text on plates, and searching it."""
