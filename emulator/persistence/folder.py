"""Claims the data folder for one server. A folder that cannot be served is left as it was."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from emulator.persistence.database import Database, create, find_problem
from emulator.settings import CannotServe

DATABASE_NAME = "swflet.db"
_DRAFT_NAMES = (f"{DATABASE_NAME}.new", f"{DATABASE_NAME}.new-journal")
_LEFT_BY_THE_SYSTEM = ("lost+found", ".DS_Store")
_IGNORE_ALL = b"*\n"


@contextmanager
def open_folder(folder: Path) -> Iterator[Database]:
    """Locks the folder, sets it up if it is new, and yields its database. Raises CannotServe if it is unusable."""
    folder = folder.absolute()
    with ExitStack() as stack:
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            # On the folder itself, so that no lock file is left. It ends with the process, however that ends.
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if problem := _find_folder_problem(folder):
                raise CannotServe(f"The data folder {folder} {problem}")
            if not (folder / DATABASE_NAME).exists():
                _set_up(folder)
            database = stack.enter_context(closing(Database(folder / DATABASE_NAME)))
        except BlockingIOError:
            raise CannotServe(
                f"The data folder {folder} is in use by another swflet server. Stop that one, or choose another --data."
            ) from None
        except (OSError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise CannotServe(f"The data folder {folder} cannot be used: {cause}. Choose another --data.") from None
        yield database


def _find_folder_problem(folder: Path) -> str | None:
    """Returns why the folder must not be served, or None if it may be."""
    for path in (folder, *folder.glob(f"{DATABASE_NAME}*")):
        if not os.access(path, os.R_OK | os.W_OK, effective_ids=True):
            return f"cannot be used: {path} is not writable. Change its permissions, or choose another --data."
    if (folder / DATABASE_NAME).exists():
        return find_problem(folder / DATABASE_NAME)
    if foreign := min(filter(_is_foreign, folder.iterdir()), default=None):
        return f"is not swflet's: it holds {foreign.name} and no {DATABASE_NAME}. Give --data a new or empty folder."
    return None


def _is_foreign(path: Path) -> bool:
    """Returns whether a file is neither the system's nor left by a set-up that was cut short."""
    if path.name == ".gitignore":
        return not _IGNORE_ALL.startswith(path.read_bytes())
    return path.name not in (*_DRAFT_NAMES, *_LEFT_BY_THE_SYSTEM)


def _set_up(folder: Path) -> None:
    """Creates the folder's files. The database gets its name only when it is whole, so an empty one is damage."""
    with suppress(PermissionError):  # a mounted volume may be someone else's; the file is private anyway
        folder.chmod(0o700)
    (folder / ".gitignore").write_bytes(_IGNORE_ALL)
    for name in _DRAFT_NAMES:
        (folder / name).unlink(missing_ok=True)
    draft = folder / _DRAFT_NAMES[0]
    draft.touch(0o600)
    create(draft)
    draft.rename(folder / DATABASE_NAME)
    _fsync(folder)
    with suppress(PermissionError):
        _fsync(folder.parent)


def _fsync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
