import os
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import pytest

from emulator.persistence.database import Kind
from emulator.persistence.folder import DATABASE_NAME, open_folder
from emulator.settings import CannotServe
from tests.emulator.harness import Application
from tests.emulator.persistence.servers import serving
from tests.swflet.access.harness import refusal

NOBODY = 65534


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def objection(folder):
    before = contents(folder)
    with pytest.raises(CannotServe) as refused, open_folder(folder):
        pass
    assert contents(folder) == before
    assert str(folder) in str(refused.value)
    return str(refused.value)


def execute(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.fixture
def file(folder):
    with open_folder(folder) as database:
        database.write({(Kind.CONTENT, str(number)): b"precious" * 100 for number in range(50)})
    return folder / DATABASE_NAME


def test_a_second_server_is_refused_and_the_first_goes_on(folder):
    with serving(folder) as server:
        application, before = Application(server.endpoint), contents(folder)

        assert "in use by another swflet server" in refusal("serve", "--port", "0", "--data", str(folder))

        assert contents(folder) == before
        assert application.start() == application.poll()["workflowExecution"]


def test_data_and_in_memory_exclude_each_other(folder):
    assert "not both" in refusal("serve", "--port", "0", "--in-memory", "--data", str(folder))
    assert not folder.exists()


def test_a_newer_format_asks_for_an_upgrade(file):
    execute(file, "UPDATE swflet SET format = 99")

    assert "has format 99, and this swflet reads up to 2. Upgrade" in objection(file.parent)


def test_a_newer_format_that_crashed_keeps_its_write_ahead_log(file, tmp_path):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("UPDATE swflet SET format = 99")
        crashed = copytree(file.parent, tmp_path / "crashed")

    assert "has format 99" in objection(crashed)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"x" * len(data),
        lambda data: data[:8192] + bytes(len(data) - 8192),
        lambda data: data.replace(b"precious", b"pernicio", 1),
    ],
    ids=["emptied", "cut short", "overwritten", "pages zeroed", "a value altered"],
)
def test_damage_is_reported(file, damage):
    file.write_bytes(damage(file.read_bytes()))

    assert "is damaged" in objection(file.parent)


@pytest.mark.parametrize("name", ["notes.txt", ".gitignore", f"{DATABASE_NAME}-wal"])
def test_a_folder_with_other_files_is_not_taken_over(tmp_path, name):
    (tmp_path / name).write_text("mine")

    assert f"is not swflet's: it holds {name}" in objection(tmp_path)


def test_another_programs_database_is_not_taken_over(tmp_path):
    execute(tmp_path / DATABASE_NAME, "CREATE TABLE recipes (name)")

    assert "is not swflet's" in objection(tmp_path)


@contextmanager
def without_privileges():
    """Root may write anywhere."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


def test_an_unwritable_folder_is_reported():
    with TemporaryDirectory() as name:
        Path(name).chmod(0o555)
        with without_privileges():
            assert "is not writable" in objection(Path(name))


def test_a_folder_that_cannot_be_made_is_reported(file):
    with pytest.raises(CannotServe, match="Not a directory"), open_folder(file / "below"):
        pass


def test_a_set_up_that_was_cut_short_starts_again(tmp_path):
    (tmp_path / ".gitignore").touch()
    (tmp_path / f"{DATABASE_NAME}.new").write_text("half")

    with open_folder(tmp_path):
        pass

    assert sorted(contents(tmp_path)) == [".gitignore", DATABASE_NAME]
