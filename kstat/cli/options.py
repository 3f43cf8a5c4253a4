"""What every command shares: its common options, its output and its exit status."""

import inspect
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from kstat.core.errors import InputError, KstatError, unknown, without_passwords
from kstat.report import formats
from kstat.report.escaping import for_terminal
from kstat.report.result import Result

# A command's `where` argument: pass it on to the API as `**where`.
Where = dict[str, Any]

_FORMAT_OF_SUFFIX = {
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
}


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


def _where_options(
    *,
    db: Annotated[
        str | None, option("The results store. Default: KSTAT_DB, else kstat.db.", "PATH_OR_URL")
    ] = None,
    experiment: Annotated[
        str | None, option("Default: MLFLOW_EXPERIMENT_NAME, else kstat.", "NAME")
    ] = None,
    tracking_uri: Annotated[
        str | None, option("Default: MLFLOW_TRACKING_URI, else mlflow.db beside the store.", "URI")
    ] = None,
    no_publish: Annotated[
        bool, option("Leave MLflow to a later `kstat sync`.", None, "--no-publish")
    ] = False,
) -> Where:
    return {
        "db": db,
        "experiment": experiment,
        "tracking_uri": tracking_uri,
        "publish": not no_publish,
    }


def _output_options(
    *,
    format: Annotated[
        str | None,
        option(f"{', '.join(formats.NAMES)}. Default: by --output's ending, else table.", "NAME"),
    ] = None,
    output: Annotated[Path | None, option("Write the result to this file.", "FILE")] = None,
) -> Callable[[Result], None]:
    name = format or _FORMAT_OF_SUFFIX.get(output.suffix.lower() if output else "", "table")
    if name not in formats.NAMES:
        raise unknown("format", name, formats.NAMES)
    if output is not None:
        check_output(output)
        if output.suffix.lower() in (".xlsx", ".parquet", ".pdf", ".png", ".docx"):
            raise InputError(f"This result is text. Name a {', '.join(_FORMAT_OF_SUFFIX)} file.")

    def show(result: Result) -> None:
        if output is None:
            sys.stdout.write(result.render(name))
            sys.stdout.flush()
        else:
            output.write_text(result.render(name), encoding="utf-8")

    return show


def check_output(output: Path) -> None:
    """Refuse a path that cannot be written before the work is done, not after."""
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: name a file in a folder that exists.")


def command(
    function: Callable[..., Result | None], shared: Callable[..., Where] | None = None
) -> Callable[..., None]:
    """Make a Typer command of a function that takes `where` and returns a result to show.

    The options that `shared` declares are added to the command, and their values to `where`.
    A function with an `output` parameter of its own writes its own file and returns None. One
    with a `show` parameter is given the function that shows a result, to call before it ends.
    """
    declared = inspect.signature(function).parameters
    own = [p for p in declared.values() if p.name not in ("where", "show")]
    placing = inspect.signature(_where_options).parameters
    sharing = inspect.signature(shared).parameters if shared else {}
    writes_itself = any(parameter.name == "output" for parameter in own)
    showing = {} if writes_itself else inspect.signature(_output_options).parameters

    def run(**values: Any) -> None:
        status = 0
        with _messages_on_stderr():
            try:
                where = _where_options(**{name: values.pop(name) for name in placing})
                if shared is not None:
                    where |= shared(**{name: values.pop(name) for name in sharing})
                show = _output_options(**{name: values.pop(name) for name in showing})
                if "show" in declared:
                    values["show"] = show
                if (result := function(**values, where=where)) is not None:
                    status = result.exit_status
                    show(result)
            except BrokenPipeError:  # `| head` has seen enough
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            except Exception as error:
                status = _report(error)
        raise typer.Exit(status)

    parameters = [*own, *sharing.values(), *placing.values(), *showing.values()]
    keywords = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters]
    vars(run).update(__signature__=inspect.Signature(keywords))
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__name__, run.__doc__ = function.__name__, function.__doc__
    return run


def pairs(name: str, settings: Sequence[str] | None) -> dict[str, str]:
    """The values of a repeated `KEY=VALUE` option."""
    found: dict[str, str] = {}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{name} takes KEY=VALUE, not {setting!r}.")
        if found.setdefault(key, value) != value:
            raise InputError(f"{name} gives {key} twice: {found[key]} and {value}.")
    return found


def _report(error: Exception) -> int:
    if isinstance(error, KstatError | OSError):
        sys.stderr.write(f"Error: {_plain(str(error))}\n")
    else:
        sys.stderr.write(without_passwords("".join(traceback.format_exception(error))))
    return error.exit_status if isinstance(error, KstatError) else KstatError.exit_status


def _plain(message: str) -> str:
    return "\n".join(map(for_terminal, without_passwords(message).strip().split("\n")))


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        sys.stderr.write(f"{prefix}{_plain(record.getMessage())}\n")


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("kstat"), _Messages()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
