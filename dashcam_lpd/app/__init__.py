"""The app: a server on loopback, and its page. The work is that of the commands."""
