"""One run of a verb: what it reads, where it writes, and the history that links the two."""

from __future__ import annotations

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import click

from surfpipe import __version__
from surfpipe.errors import DataError, about, listing
from surfpipe.io.options import ReadOptions
from surfpipe.io.output import open_output, whole
from surfpipe.io.source import STDIN, open_source
from surfpipe.learn.plan import Compute
from surfpipe_tools.shell.batch import is_newer, output_paths, source_names

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from surfpipe.arrays import Array
    from surfpipe.io.contents import Arrays
    from surfpipe.io.models import Model

    Table: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]
    """A table, or its blocks of rows."""

FORMATS = ("parquet", "npz", "csv", "jsonl", "text")
PICTURES = ("png", "svg", "pdf")
FOOTAGE = ("mp4", "png", "jpg")
log = logging.getLogger("surfpipe")


def describe(error: Exception) -> str:
    """An error in one line."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename or 'cannot write'}: {error.strerror.lower()}"
    elif isinstance(error, MemoryError):
        text = "out of memory; give a smaller input"
    elif isinstance(error, DataError):
        text = str(error)
    else:
        text = f"unexpected {type(error).__name__}: {error}; -v shows where"
    return " ".join(text.split())


class Run:
    def __init__(self, tool: str, arguments: Sequence[str]) -> None:
        self.tool = tool
        self.arguments = list(arguments)
        self.shared: dict[str, Any] = {}
        """The values of the options that all verbs share."""
        self._histories: dict[str, list[dict[str, Any]]] = {}
        self._renamed: set[tuple[str, str]] | None = None

    @property
    def seed(self) -> int:
        return self.shared.get("seed", 0)

    @property
    def jobs(self) -> int:
        return self.shared.get("jobs", 1)

    @property
    def compute(self) -> Compute:
        return Compute(self.seed, self.jobs, self.shared.get("device", "auto"), self.shared.get("checkpoint"))

    @property
    def read_options(self) -> ReadOptions:
        given = {field.name: self.shared.get(field.name) for field in fields(ReadOptions)}
        return ReadOptions(**{name: value for name, value in given.items() if value})

    def inputs(self, files: Sequence[str]) -> Sequence[str]:
        """The files to read: stdin if there are none, unless it is a terminal."""
        if not files and sys.stdin.isatty():
            context = click.get_current_context()
            is_default = context.command is getattr(context.find_root().command, "default", None)
            raise click.exceptions.NoArgsIsHelpError(context.find_root() if is_default else context)
        return files or [STDIN]

    def note(self, path: str, history: list[dict[str, Any]]) -> None:
        """Record that `path`, with this history, was read."""
        self._histories[path] = history

    def adopt(self, path: str, frame: pd.DataFrame) -> pd.DataFrame:
        """Record a table that was read from `path`."""
        self._renamed = {*(self._renamed or ()), *frame.attrs.pop("renamed")}
        self.note(path, frame.attrs.pop("history"))
        return frame

    def read(self, path: str, **overrides: Any) -> pd.DataFrame:
        from surfpipe.io.tables import read_table

        return self.adopt(path, read_table(path, replace(self.read_options, **overrides)))

    @contextmanager
    def blocks(self, path: str, most_values: int, **overrides: Any) -> Iterator[Callable[[], Iterator[pd.DataFrame]]]:
        """A function that reads the table at `path` in blocks of rows, as often as it is called."""
        from surfpipe.io.tables import load_blocks

        if Path(path).is_dir():
            table = self.read(path, **overrides)
            yield lambda: iter([table])
            return
        with open_source(path) as source:

            def read() -> Iterator[pd.DataFrame]:
                options = replace(self.read_options, **overrides)
                overrides["is_rereading"] = True
                return (self.adopt(path, block) for block in load_blocks(source, options, most_values))

            yield read

    def table(self, files: Sequence[str]) -> pd.DataFrame:
        """The tables in `files`, stacked."""
        paths = self.inputs(files)
        from surfpipe.io.tables import stack

        return stack([self.read(path) for path in paths])

    def rows_of(self, path: str, source: str) -> pd.DataFrame:
        """The table at `path`. If it has several sources, the rows of this one."""
        table = self.table([] if path == STDIN else [path])
        if "source" not in table or table["source"].nunique() < 2:
            return table
        if source not in table["source"].array:
            with about(path):
                raise DataError(f"no rows of {source} among those of {listing(table['source'].unique())}")
        return table[table["source"] == source].reset_index(drop=True)

    def model(self, path: str | None) -> Model:
        (path,) = self.inputs([path] if path else [])
        from surfpipe.io.models import read_model

        model = read_model(path, self.tool)
        self.note(path, model.history)
        return model

    def contents(self, path: str) -> pd.DataFrame | Model | Arrays:
        """Whichever of these the file holds."""
        import pandas as pd

        from surfpipe.io.contents import read_contents

        found = read_contents(path, self.read_options)
        if isinstance(found, pd.DataFrame):
            return self.adopt(path, found)
        self.note(path, found.history)
        return found

    def own_output(self, files: Sequence[str]) -> Model | pd.DataFrame:
        """One model of this command, or its tables, stacked."""
        paths = self.inputs(files)
        from surfpipe.io.columns import as_written
        from surfpipe.io.contents import Arrays
        from surfpipe.io.models import Model

        found = self.contents(paths[0]) if len(paths) == 1 else self.table(paths)
        if isinstance(found, Arrays):
            raise DataError(f"neither a table nor a model, but the arrays {listing(found.arrays)}")
        if isinstance(found, Model):
            found.check_maker(self.tool)
            return found
        return as_written(found)

    def explain(self, error: DataError) -> DataError:
        """`error` with the file that it must be about, or the mistyped --col that must have caused it."""
        error = self._unmet_rename() or error
        if len(self._histories) == 1:
            (path,) = self._histories
            error.source = error.source or path
        return error

    def _unmet_rename(self) -> DataError | None:
        for name, given in self.read_options.renames:
            if self._renamed is not None and (name, given) not in self._renamed:
                return DataError(f"--col {name}={given}: no input has that column; `surfpipe info` lists them")
        return None

    def history(self, without: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The histories of the inputs, then this run."""
        earlier = (step for path in sorted(self._histories) if path not in without for step in self._histories[path])
        this = {"tool": self.tool, "version": __version__, "arguments": self.arguments, "seed": self.seed}
        if click.get_current_context().command.name == "demo":
            this["synthetic"] = True
        return [*{repr(step): step for step in earlier}.values(), this]

    @property
    def to_terminal(self) -> bool:
        return self.shared.get("output") is None and sys.stdout.isatty()

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        if error := self._unmet_rename():
            raise error
        if self.shared.get("output") is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        else:
            with open_output(self.shared["output"]) as file:
                yield file

    def format(self, choices: Sequence[str] = FORMATS) -> str:
        extension = Path(self.shared.get("output") or "").suffix.lower()[1:]
        return self.shared.get("to") or (extension if extension in choices else choices[0])

    def _put(self, file: IO[bytes], table: Table, history: list[dict[str, Any]], to: str | None = None) -> None:
        from surfpipe.io.tables import stack, write_table
        from surfpipe_tools.shell.preview import preview

        to = to or self.format()
        if to == "text" or (file.isatty() and to in ("parquet", "npz")):
            file.write(preview(stack(list(_blocks(table))), history, whole=to == "text").encode())
        else:
            write_table(file, table, to, history)

    def write(self, table: Table) -> None:
        """Write the run's table, or show it on a terminal."""
        with self._open() as file:
            self._put(file, table, self.history())

    @contextmanager
    def create(self, folder: str, name: str) -> Iterator[IO[bytes]]:
        """A file in a folder of outputs."""
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        with open_output(Path(folder, name)) as file:
            yield file

    def write_file(self, folder: str, name: str, table: pd.DataFrame) -> None:
        """Write a table there, in the format of its name's extension."""
        with self.create(folder, name) as file:
            self._put(file, table, self.history(), Path(name).suffix[1:])

    def write_folder(self, folder: str, tables: dict[str, pd.DataFrame]) -> None:
        """Write tables as files of these names, with the format's extension."""
        for name, table in tables.items():
            self.write_file(folder, f"{name}.{self.format()}", table)

    def write_arrays(self, arrays: dict[str, Array]) -> None:
        """Write the run's NPZ, or list its arrays on a terminal."""
        import pandas as pd

        from surfpipe.io.npz import write_npz

        if self.to_terminal:
            shapes = [(name, str(array.dtype), " × ".join(map(str, array.shape))) for name, array in arrays.items()]
            self.write(pd.DataFrame(shapes, columns=["array", "type", "shape"]))
            return
        with self._open() as file:
            write_npz(file, arrays, {"history": self.history()})

    def write_json(self, content: dict[str, Any]) -> None:
        """Write an object with one key a line."""
        lines = (
            f"  {json.dumps(key)}: {json.dumps(value)}"
            for key, value in (content | {"history": self.history()}).items()
        )
        with self._open() as file:
            file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())

    def write_picture(self, write: Callable[[IO[bytes]], None]) -> None:
        """Have `write` fill a seekable file with a picture or a video."""
        if self.to_terminal:
            raise click.UsageError("A picture needs a file: give -o, such as -o picture.png.")
        with self._open() as file, whole(file) as spool:
            write(spool)

    def draw(self, figure: Callable[[], Figure]) -> None:
        """Write the picture that `figure` returns."""
        from surfpipe.plotting import save

        self.write_picture(lambda file: save(figure(), file, self.format(PICTURES)))

    def train(self, fit: Callable[[], Model]) -> None:
        """Write the model that `fit` returns, or show its report on a terminal."""
        if self.to_terminal:
            log.warning("the model won't be kept; save it with -o FILE.npz")
            self.write(fit().scores)
            return
        model = fit()
        with self._open() as file:
            replace(model, history=self.history()).write(file)

    def each(self, files: Sequence[str], work: Callable[[str, str], Table], goes_on: bool = False) -> None:
        """Write `work(path, source)` for every file: stacked, or one output an input with --out-dir.

        A stack fails with its first bad file, unless it `goes_on` because missing rows cannot mislead.
        """
        names = source_names(self.inputs(files))
        if self.shared.get("out_dir"):
            self._each_to_folder(names, work)
            return
        if self.shared.get("skip_existing"):
            raise click.UsageError("--skip-existing needs --out-dir.")
        import pandas as pd

        from surfpipe.io.tables import stack

        tables = []
        for path, result in zip(names, self._results(names, work), strict=True):
            if not isinstance(result, Exception):
                tables.append(result)
            elif goes_on and len(names) > 1:
                _report(path, result)
            else:
                raise result
        if tables:
            self.write(stack(tables) if isinstance(tables[0], pd.DataFrame) else chain.from_iterable(tables))
        if len(tables) < len(names):
            raise click.exceptions.Exit(1)

    def _results(self, names: dict[str, str], work: Callable[[str, str], Table]) -> Iterator[Table | Exception]:
        """Each file's table or error. A job may run far away, so it brings back what it noted."""
        from surfpipe.learn.parallel import map_jobs

        is_far, here = self.shared.get("scheduler") and len(names) > 1, Path.cwd()

        def attempt(path: str) -> tuple[Table | Exception, list[dict[str, Any]], set[tuple[str, str]] | None]:
            place = str(here / path) if is_far else path
            try:
                with about(path):
                    result = work(place, names[path])
                    result = list(result) if is_far and isinstance(result, Iterator) else result
            except Exception as error:  # One bad file need not stop a batch.
                result = error
            return result, self._histories.pop(place, []), self._renamed

        for path, (result, history, renamed) in zip(
            names, map_jobs(attempt, list(names), self.jobs, "file"), strict=True
        ):
            self.note(path, history)
            self._renamed = self._renamed if renamed is None else renamed | (self._renamed or set())
            yield result

    def _each_to_folder(self, names: dict[str, str], work: Callable[[str, str], Table]) -> None:
        if self.shared.get("output") or STDIN in names:
            raise click.UsageError("--out-dir takes named files, and no -o.")
        folder = Path(self.shared["out_dir"])
        targets = output_paths(names, folder, self.format())
        folder.mkdir(parents=True, exist_ok=True)
        due = {p: name for p, name in names.items() if not (self.shared["skip_existing"] and is_newer(targets[p], p))}
        failed = False
        for path, result in zip(due, self._results(due, work), strict=True):
            if isinstance(result, Exception):
                _report(path, result)
                failed = True
                continue
            if error := self._unmet_rename():
                raise error
            with open_output(targets[path]) as file:
                self._put(file, result, self.history([other for other in names if other != path]))
        if failed:
            raise click.exceptions.Exit(1)


def _report(path: str, error: Exception) -> None:
    log.error("%s%s", "" if isinstance(error, DataError) else f"{path}: ", describe(error))


def _blocks(table: Table) -> Iterable[pd.DataFrame]:
    import pandas as pd

    return [table] if isinstance(table, pd.DataFrame) else table
