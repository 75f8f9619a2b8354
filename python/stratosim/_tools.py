"""The commands that go from files to a folder: `plan`, `dataset` and `import`."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import warn
from ._frame import Frame, column_names, plain_columns
from ._recipe import Changes, Recipe, Source
from ._results import framed
from ._scenario import Scenario, recipe_of
from ._waiting import in_background

if TYPE_CHECKING:
    from typing_extensions import Unpack

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def _folder(out: PathLike | None) -> Iterator[Path]:
    if out is not None:
        yield Path(out)
    else:
        with tempfile.TemporaryDirectory(prefix="stratosim-") as scratch:
            yield Path(scratch)


def _flags(**options: object) -> list[str]:
    given = ((name, value) for name, value in options.items() if value is not None and value is not False)
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given]


def _command(words: list[str], document: str | None = None, plugins: _native.Plugins | None = None) -> None:
    warn(in_background(lambda watch: _native.capture(watch, words, document, plugins or _native.Plugins())))


def _command_on(verb: str, recipe: Recipe, flags: list[str]) -> None:
    words = [verb, *flags, *(f"--set={change}" for change in recipe.overrides), "--", str(recipe.file() or verb)]
    _command(words, recipe.text, recipe.plugins(for_a_folder=True))


def _read(file: Path, *texts: str) -> Frame:
    return Frame(_native.read_table(file, texts))


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")


@dataclass(frozen=True)
class Plan:
    """What `plan` found."""

    #: Whether any candidate meets the goal.
    feasible: bool
    #: What to do, or why nothing will do.
    summary: str
    #: All of plan.json.
    figures: dict[str, Any] = field(repr=False)
    #: Each CSV file of its folder by its stem, such as `candidates`.
    tables: dict[str, Frame] = field(repr=False)
    #: The text of scenario.toml, which runs the winner.
    scenario_toml: str | None = field(repr=False)
    #: The text of report.html.
    report: str = field(repr=False)

    def _repr_html_(self) -> str:
        return framed(self.report)


def plan(
    source: Source,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    **changes: Unpack[Changes],
) -> Plan:
    """Finds the cheapest way to meet a goal, as `stratosim plan` does.

    `source` is a file, a bundled name, TOML text or a dict. The keywords are those of `run`, but for `progress`.
    """
    recipe = Recipe.of(source).changed(changes)
    with _folder(out) as folder:
        _command_on("plan", recipe, _flags(out=folder, overwrite=overwrite, threads=threads))
        figures, files = json.loads(_text(folder / "plan.json")), json.loads(_text(folder / "manifest.json"))["files"]
        tables = {Path(name).stem: _read(folder / name) for name in files if name.endswith(".csv")}
        scenario = _text(folder / "scenario.toml") if "scenario.toml" in files else None
        return Plan(figures["feasible"], figures["summary"], figures, tables, scenario, _text(folder / "report.html"))


def dataset(
    scenario: Source | Scenario,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    **changes: Unpack[Changes],
) -> Frame:
    """Simulates a scenario into a labelled table for training, as `stratosim dataset` does.

    The keywords are those of `run`, but for `progress`.
    """
    recipe = recipe_of(scenario, changes)
    with _folder(out) as folder:
        _command_on("dataset", recipe, _flags(out=folder, overwrite=overwrite, threads=threads))
        return _read(folder / f"dataset.{json.loads(_text(folder / 'manifest.json'))['format']}")


@dataclass(frozen=True)
class Imported:
    """What `import_log` made of a log."""

    #: A row a job.
    jobs: Frame = field(repr=False)
    #: Replays them on the cluster that was found.
    scenario: Scenario
    #: With `fit`: draws new jobs like them.
    fitted: Scenario | None
    #: All of import.json.
    figures: dict[str, Any] = field(repr=False)
    #: The text of report.html.
    report: str = field(repr=False)

    def _repr_html_(self) -> str:
        return framed(self.report)


#: The scenarios of an import name its files, so those are kept until Python exits.
_IMPORTS: list[tempfile.TemporaryDirectory[str]] = []


#: The columns of jobs.csv that are text even where every cell is a number.
_NAMES_OF_JOBS = (
    "job",
    "user",
    "name",
    "partition",
    "queue",
    "after",
    "pools",
    "account",
    "qos",
    "reservation",
    "requires",
)


def _paths(given: PathLike | Sequence[PathLike]) -> list[str]:
    return [os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def import_log(
    log: PathLike | Sequence[PathLike] | Any,
    *,
    format: str | None = None,
    columns: Sequence[str] | None = None,
    map: Mapping[str, str] | None = None,
    from_: object = None,
    until: object = None,
    nodes: PathLike | None = None,
    site: PathLike | Sequence[PathLike] = (),
    strict: bool = False,
    fit: bool = False,
    out: PathLike | None = None,
    overwrite: bool = False,
) -> Imported:
    """Reads a scheduler's log, in one file or several or as a data frame, as `stratosim import` does.

    The keywords are its flags. `map` gives the log's column for each of ours: `{"submit_s": "queued_at"}`.
    """
    _IMPORTS.append(scratch := tempfile.TemporaryDirectory(prefix="stratosim-"))
    folder = Path(scratch.name, "imported") if out is None else Path(out)
    if isinstance(log, Mapping) or column_names(log) is not None:
        frame, log = plain_columns(log), Path(scratch.name, "data frame.parquet")
        _native.write_parquet(frame, log)
    flags = _flags(format=format, until=until, nodes=nodes, strict=strict, fit=fit, out=folder, overwrite=overwrite)
    flags += _flags(**{"from": from_}, columns=",".join(columns) if columns else None)
    flags += [f"--map={ours}={theirs}" for ours, theirs in (map or {}).items()]
    flags += [f"--site={path}" for path in _paths(site)]
    _command(["import", *flags, "--", *_paths(log)])
    return Imported(
        _read(folder / "jobs.csv", *_NAMES_OF_JOBS),
        Scenario(folder / "scenario.toml"),
        Scenario(folder / "fitted.toml") if fit else None,
        json.loads(_text(folder / "import.json")),
        _text(folder / "report.html"),
    )
