"""A page of every vehicle in a run, and searching for one."""
