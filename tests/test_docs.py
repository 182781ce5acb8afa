"""The docs' code runs as printed, a type checker follows it, and their links lead somewhere.

A page is followed from top to bottom in an empty folder, as a reader would follow it:
- a `python` block begins with a comment that names its file, and is saved under that name;
- in a `console` block, each `$` command is run and must print the lines below it, where `...` stands for any text;
- an `sh` block needs AWS or a second terminal, so only the names of its swflet commands and options are checked.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from swflet.emulator_process import running_emulator

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md"), *ROOT.glob("examples/*.md")])
PRINTED_ENDPOINT = "http://127.0.0.1:4566"


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page, *languages):
    """Returns the language and the text of each of the page's code blocks in these languages."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in found if language in languages]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links(page):
    """Returns the file and the anchor of each link within the project."""
    parts = [link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    return [((page.parent / target).resolve() if target else page, anchor) for target, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


class Reader:
    """Saves a page's files and types its commands. `cleanup` ends the processes that it starts."""

    def __init__(self, folder, cleanup):
        self.folder, self.cleanup, self.endpoint = folder, cleanup, None

    def save(self, code):
        name = re.match(r"# (\w+\.py)\n", code)
        assert name, f"This block does not name its file:\n{code}"
        (self.folder / name[1]).write_text(code.replace(PRINTED_ENDPOINT, self.endpoint or PRINTED_ENDPOINT))

    def type(self, command, expected):
        if command.startswith("swflet serve "):
            self.serve(*shlex.split(command.removesuffix("&"))[2:])
            return
        if not self.endpoint:
            self.serve("--in-memory")
        environment = os.environ | {
            "AWS_ENDPOINT_URL_SWF": self.endpoint,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONDONTWRITEBYTECODE": "1",  # a page may save a file twice within a second
        }
        settings = {"cwd": self.folder, "env": environment, "text": True}
        if command.endswith("&"):
            process = self.cleanup.enter_context(subprocess.Popen(shlex.split(command.removesuffix("&")), **settings))
            self.cleanup.callback(process.kill)
            return
        ran = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **settings)
        report = f"$ {command}\n{ran.stdout}"
        assert doctest.OutputChecker().check_output(expected, ran.stdout, doctest.ELLIPSIS), report
        assert ran.returncode == (1 if expected.startswith("broken") else 0), report

    def serve(self, *options):
        self.endpoint = self.cleanup.enter_context(running_emulator(*options, cwd=self.folder))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python", "console")], ids=name_of)
def test_a_page_runs_as_printed(page, tmp_path):
    steps = blocks(page, "python", "console")
    assert steps[-1][0] == "console", "Nothing runs the page's last file."
    with ExitStack() as cleanup:
        reader = Reader(tmp_path, cleanup)
        for language, text in steps:
            if language == "python":
                reader.save(text)
                continue
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                reader.type(*step.split("\n", 1))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=name_of)
def test_commands_that_cannot_be_run_here_have_the_options_shown(page):
    for _, text in blocks(page, "sh"):
        for command in re.findall(r"^swflet ([^|#\n]*)", text, re.MULTILINE):
            asking_for_help = [sys.executable, "-m", "swflet", *shlex.split(command), "--help"]
            ran = subprocess.run(asking_for_help, capture_output=True, text=True)
            assert ran.returncode == 0, ran.stderr


def test_the_first_workflow_is_short():
    ((_, program),) = blocks(ROOT / "README.md", "python")
    assert len(program.splitlines()) < 25


def test_a_type_checker_knows_arguments_and_results(tmp_path):
    mistakes = [
        "    await charge('7')",
        "    cents: int = await charge(order)",
        "    nothing: str = await release.options(timeout=5)(order)",
        "    await client.start(fulfil, 7)",
        "    await (await client.start(fulfil, order)).signal(approval, 'yes')",
        "    charge.options(time_out=5)",
    ]
    _, orders = blocks(DOCS / "tutorial.md", "python")[0]
    right = [
        *orders.splitlines(),
        "async def place(client: swflet.Client, order: Order) -> str:",
        "    handle = await client.start(fulfil.options(id='order-7'), order)",
        "    await handle.signal(approval, True)",
        "    return await handle.query(stage) + await handle.result()",
        "async def wrong(client: swflet.Client, order: Order) -> None:",
    ]
    (tmp_path / "typed.py").write_text("\n".join(right + mistakes))
    command = [sys.executable, "-m", "mypy", "--strict", str(tmp_path / "typed.py")]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    flagged = {int(line) - len(right) for line in re.findall(r"typed\.py:(\d+): error", report)}
    assert flagged == set(range(1, len(mistakes) + 1)), report


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"
    assert page.read_text().startswith("# ")


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {target for target, _ in links(index)} == {index}
