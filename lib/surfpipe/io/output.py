"""Writing a file so that it is either whole or as it was."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

_MOST_IN_MEMORY = 16 << 20


@contextmanager
def open_output(path: str | Path) -> Iterator[IO[bytes]]:
    """Write under a temporary name and rename on success. Devices and FIFOs are written directly."""
    path = Path(path)
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()  # A link stays a link.
    partial = target.with_name(f".surfpipe-{secrets.token_hex(6)}.part")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(folder: str | Path) -> None:
    """What workers that were killed while writing have left."""
    for partial in Path(folder).glob(".surfpipe-*.part"):
        partial.unlink(missing_ok=True)


@contextmanager
def whole(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """A seekable stand-in for `file`, passed on only once it is finished, so that no pipe gets half a result."""
    with tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY) as spool:
        yield spool
        spool.seek(0)
        shutil.copyfileobj(spool, file)
