"""The command line, a module per command. Commands import what they need when they run."""

import io
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from gazeway.core.errors import GazewayError
from gazeway.core.log import about, catching, logging_to_file, report
from gazeway.core.processes import collect_garbage_seldom
from gazeway.core.system_libraries import missing_libraries_message

# EX_SOFTWARE, so that a script can tell Gazeway's fault from a mistake in its own input.
_OWN_FAULT = 70
# Each module has a function `run`, whose signature and docstring make the command.
COMMANDS = (
    "open",
    "demo",
    "pack",
    "check",
    "record",
    "simulate",
    "recover",
    "info",
    "import",
    "attach",
    "analyze",
    "export",
    "match",
    "learn",
    "states",
    "markers",
)


def build_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    for name in commands:
        app.command(name)(import_module(f"gazeway.cli.{name}").run)

    @app.callback(invoke_without_command=True)
    def gazeway(
        context: typer.Context,
        version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
    ) -> None:
        """Eye-tracking experiments on maps and catalogs. With no command, the window opens."""
        if version:
            typer.echo(about())
            raise typer.Exit
        if context.invoked_subcommand is None:
            import_module("gazeway.cli.open").run()

    return app


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        # Windows gives pipes and files its ANSI code page, which cannot spell most names.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with logging_to_file(), catching(_tell):
        _run(arguments)


def _tell(error: BaseException) -> None:
    typer.echo(report(error), err=True)


def _run(arguments: list[str] | None) -> None:
    named = [each for each in (sys.argv[1:] if arguments is None else arguments)[:1] if each in COMMANDS]
    # A window needs its pauses short.
    if named and named[0] not in ("open", "record", "demo"):
        collect_garbage_seldom()
    try:
        build_app(named or COMMANDS)(arguments, prog_name="gazeway")
    except GazewayError as error:
        sys.exit(str(error))
    except OSError as error:
        where = f"{error.filename} cannot be used" if error.filename else "A file cannot be read or written"
        sys.exit(f"{where}: {error.strerror or error}. Check the path, your permissions and the disk.")
    except Exception as error:
        if isinstance(error, ImportError) and ".so" in str(error) and (lack := missing_libraries_message()):
            sys.exit(lack)
        _tell(error)
        sys.exit(_OWN_FAULT)
