"""Running one job for each of many files: side by side, in order, and resumably."""
