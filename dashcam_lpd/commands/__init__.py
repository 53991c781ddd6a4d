"""The work of each command, with no parsing and no printing."""
