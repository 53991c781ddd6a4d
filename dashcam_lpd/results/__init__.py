"""What a run gives: the schema of its tables, and its pictures."""
