"""Declaring a group of options once, for all the commands that take it."""

import inspect
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

Command = Callable[..., None]


def option_group(
    name: str, make: Callable[..., object], without: Collection[str] = (), *, lazy: bool = False
) -> Callable[[Command], Command]:
    """The command gets the parameters of `make` as options, and is passed what `make` returns, as `name`.

    If `lazy`, it is passed a function that gives that, to call if it has the need.
    """
    options = {key: option for key, option in inspect.signature(make).parameters.items() if key not in without}

    def decorate(command: Command) -> Command:
        own = {key: option for key, option in inspect.signature(command).parameters.items() if key != name}

        def with_group(**values: Any) -> None:
            made = partial(make, **{key: values[key] for key in options})
            command(**{key: values[key] for key in own}, **{name: made if lazy else made()})

        # Typer reads a command's options from these.
        merged = [option.replace(kind=option.KEYWORD_ONLY) for option in (own | options).values()]
        with_group.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
        with_group.__annotations__ = {option.name: option.annotation for option in merged}
        with_group.__name__, with_group.__doc__ = command.__name__, command.__doc__
        return with_group

    return decorate
