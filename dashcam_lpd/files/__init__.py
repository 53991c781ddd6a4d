"""Reading and writing files safely: never over an input, and never half a file that looks whole."""
