"""Errors that are the user's to fix."""


class UserError(Exception):
    """Bad input or a bad setting. The message is one line that names the cause."""
