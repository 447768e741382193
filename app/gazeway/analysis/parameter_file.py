"""Parameters kept for reuse: a TOML file with a table for each method."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from gazeway.analysis.settings import parameter_class
from gazeway.core.errors import GazewayError
from gazeway.core.files import check_replaceable, explaining_disk_errors, writing_output
from gazeway.core.parameters import Parameters
from gazeway.core.text import printable

MAX_TOML_BYTES = 1_000_000
_EXAMPLE = "A parameter file has a line such as [hmm], and below it lines such as sigma_px = 40."


def load_parameters(path: str | PathLike[str]) -> dict[str, dict[str, object]]:
    """The values that the file names, checked, by method: what `Settings.parse` and `analyze` take."""
    path = Path(path)
    tables = read_toml(path, "parameter file", _EXAMPLE).unwrap()
    if not tables:
        raise GazewayError(f"{path} holds no parameters. {_EXAMPLE}")
    check_parameters(path, tables, _EXAMPLE)
    return tables


def read_toml(path: Path, kind: str, example: str) -> tomlkit.TOMLDocument:
    with explaining_disk_errors(f"{path} cannot be read", f"Check the {kind}'s path."):
        if path.stat().st_size > MAX_TOML_BYTES:
            raise GazewayError(f"{path} is too large to be a {kind}. {example}")
        try:
            return tomlkit.parse(path.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            raise GazewayError(f"{path} is not UTF-8 text. Save it as UTF-8. {example}") from None
        except (TOMLKitError, RecursionError) as error:
            raise GazewayError(f"{path} is not valid TOML: {error}. {example}") from None


def check_parameters(path: Path, tables: Mapping[str, object], example: str) -> None:
    for method, values in tables.items():
        if not isinstance(values, dict):
            raise GazewayError(f'{path}: "{method}" stands under no method. {example}')
        try:
            parameter_class(method).parse(values)
        except GazewayError as error:
            raise GazewayError(f"{path}, [{method}]: {error}") from None


def check_destination(path: Path) -> None:
    """Refuse a path where a parameter file cannot be saved."""
    if path.suffix.casefold() != ".toml":
        raise GazewayError(f"{path} is to be a parameter file. End its name in .toml.")
    check_replaceable(path)


def save_parameters(
    path: str | PathLike[str], parameters: Mapping[str, Parameters], comments: Sequence[str] = ()
) -> None:
    """`parameters` are by method, as in `Settings.changed`."""
    check_destination(path := Path(path))
    document = tomlkit.document()
    for comment in comments:
        document.add(tomlkit.comment(printable(comment)))
    for method, values in parameters.items():
        document[method] = values.model_dump(mode="json", exclude_none=True)
    with writing_output(path) as draft:
        draft.write_text(tomlkit.dumps(document), "utf-8")
