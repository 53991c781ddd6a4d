"""Errors that are the user's to fix."""


class UserError(Exception):
    """Bad input or a bad setting. The message is one line that names the cause."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with a message that says what was kept."""


def missing_extra(feature: str, extra: str) -> UserError:
    return UserError(f"{feature} needs the '{extra}' extra: in the checkout, run pip install '.[{extra}]'")
