"""Settings kept in a TOML file. Its keys are the options' names, and the command line overrides it."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

import typer

from ..base.errors import UserError

OWN_KEYS = "config.own_keys"
"""In a context's `meta`: the keys that were in the command's own table."""
CAMERAS = "config.cameras"
"""There too: by name, each of `live`'s cameras, with its source and the values of its own options."""
_CAMERA_KEYS = ("ignore", "size", "fps", "stream", "password-file", "trust", "verify")
_MAX_BYTES = 1 << 20


def _options(command: Any) -> dict[str, Any]:
    names = ((name, option) for option in command.params for name in option.opts if name.startswith("--"))
    return {name[2:]: option for name, option in names if name != "--config"}


def apply_config(context: typer.Context, path: Path | None) -> Path | None:
    """Top-level keys apply to every command that has them, and those in a [command] table to that one."""
    if path is None:
        return None
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path}: larger than the limit of 1 MiB for a settings file")
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{path}: not TOML in UTF-8 ({error})") from None
    commands = {name: _options(command) for name, command in context.find_root().command.commands.items()}  # type: ignore[attr-defined]
    everywhere = {name: option for options in commands.values() for name, option in options.items()}
    tables = {key: value for key, value in stored.items() if isinstance(value, dict)}
    chosen = _checked(path, {key: value for key, value in stored.items() if key not in tables}, everywhere)
    for key, table in tables.items():
        if key.lower() not in commands:
            raise UserError(f"{path}: unknown table [{key}]; the commands are {', '.join(commands)}")
        if key.lower() == context.info_name == "live":
            context.meta[CAMERAS] = _cameras(context, path, table.get("cameras", {}))
        table = {name: value for name, value in table.items() if (key.lower(), name) != ("live", "cameras")}
        checked = _checked(path, table, commands[key.lower()])
        if key.lower() == context.info_name:
            chosen |= checked
            context.meta[OWN_KEYS] = set(checked)
    own = _options(context.command)
    context.default_map = {own[name].name: value for name, value in chosen.items() if name in own}
    return path


def _cameras(context: typer.Context, path: Path, tables: object) -> dict[str, dict[str, Any]]:
    if not (isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values())):
        raise UserError(f"{path}: each camera needs a table of its own, such as [live.cameras.gate]")
    options, cameras = {key: _options(context.command)[key] for key in _CAMERA_KEYS}, {}
    for name, table in tables.items():
        table = {key.lower(): value for key, value in table.items()}
        if not isinstance(source := table.pop("source", None), str | int):
            raise UserError(f"{path}: the camera {name} needs a source: its address, number or file")
        own = {options[key]: text for key, text in _checked(path, table, options).items()}
        cameras[name] = {option.name: option.process_value(context, text) for option, text in own.items()}
        cameras[name]["source"] = str(source)
    return cameras


def _checked(path: Path, table: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Values become text, so that they are parsed and checked just as on the command line."""
    values = {}
    for key, value in table.items():
        name = key.lower().replace("_", "-")
        if name not in options:
            near = difflib.get_close_matches(name, options, 1)
            raise UserError(f"{path}: unknown key {key!r}" + (f"; did you mean {near[0]!r}?" if near else ""))
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, list | dict) for item in items) or (items is value and not options[name].multiple):
            raise UserError(f"{path}: {key} takes a single value")
        values[name] = [str(item) for item in items] if options[name].multiple else str(value)
    return values
