"""The command line: parse, call, print. Heavy imports wait until a command needs them."""

import errno
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..base.errors import UserError, WindowClosed
from ..base.interrupts import handle_interrupts, ignore_interrupts
from ..base.limits import MAX_PIXELS
from ..base.release import VERSION
from ..files.guard import Guard
from ..files.paths import refuse_loop
from . import export, live, measure, redact, report, track, train
from .app import app as open_app
from .output import say

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
_COMMANDS: list[Callable[..., None]] = [
    open_app,
    track.track,
    track.detect,
    live.live,
    redact.redact,
    report.report,
    export.export,
    train.train,
    measure.evaluate,
    measure.bench,
]


_OUTPUTS = ("csv", "video", "summary", "crops", "route", "output", "sheet", "xml", "events", "queue")
"""Any other path that a command is given is an input."""


class _Command(TyperCommand):
    def invoke(self, context: Any) -> Any:
        """Inputs are protected here. A path that loops is refused, as further on it would pass for a missing one."""
        with context.ensure_object(Guard) as guard:
            for name, given in context.params.items():
                values = given if isinstance(given, list | tuple) else [given]
                paths = [Path(value) for value in values if isinstance(value, Path) or name == "detector"]
                for path in paths:
                    refuse_loop(path)
                guard.protect([] if name in _OUTPUTS else paths)
            return super().invoke(context)


for _command in _COMMANDS:
    app.command(cls=_Command)(_command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Find and follow licence plates in dashcam video."""
    if version:
        typer.echo(VERSION)
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def run(arguments: Sequence[str]) -> int:
    """The exit status: 1 for bad input, 2 for bad usage and 130 for an interruption."""
    command = typer.main.get_command(app)
    try:
        with command.make_context("dashcam-lpd", list(arguments)) as context:
            command.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    except typer.TyperException as error:
        say(f"error: {' '.join(error.format_message().split())}")
        return error.exit_code
    except UserError as error:
        for line in str(error).splitlines():
            say(f"error: {line}")
        return 1
    except WindowClosed as closed:
        say("; ".join(filter(None, ["The window was closed", str(closed)])))
    except KeyboardInterrupt as interrupt:
        say("; ".join(filter(None, ["Interrupted", str(interrupt)])))
        return 130
    except BrokenPipeError:  # the reader, such as head, has had enough
        return 141
    except MemoryError:
        say("error: the machine ran out of memory")
        return 1
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            say(f"error: {where}the disk is full ({error.strerror}); free some space, then run the same command again")
        elif error.errno == errno.ELOOP:
            say(f"error: {where}a loop of symbolic links, which leads to no file")
        else:
            say(f"error: {where}{error.strerror or error}")
        return 1
    return 0


def main() -> None:
    # The frame loop fills the cores with its own threads. These libraries' idle ones would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_PIXELS))
    # Windows can take many seconds to set these up for a camera.
    os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows a pipe gets a code page, which lacks most letters
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    handle_interrupts()
    status = run(sys.argv[1:])
    ignore_interrupts()
    gc.freeze()  # or Python would search every object for garbage, several times, as it exits
    sys.exit(status)
