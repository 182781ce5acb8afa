"""The zip of a user's worker: their code, their requirements and swflet's library, without the service's tools."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import requires
from pathlib import Path
from tempfile import TemporaryDirectory

import swflet
from infra.errors import DeploymentError
from infra.packaging import bundle

HANDLER_MODULE = "swflet_worker"
_LIBRARY_REQUIREMENTS = ("aiohttp", "boto3", "cronsim", "msgspec")
_NOT_THE_LIBRARY = ("cli", "_project", "demo", "testing")
_NEVER_COPIED = ("__pycache__", ".*")  # such as .env and .git
_NAMES_SWFLET = re.compile(r"\s*swflet(?![\w.-])", re.IGNORECASE)
_NESTED_FILE = re.compile(r"\A\s*(-r|-c|--requirement|--constraint)[\s=]*(?!\w+://)(\S+)")


def package_worker(
    target: Path, modules: Sequence[str], sources: Sequence[Path], requirements: Path | None, architecture: str
) -> None:
    """Writes the zip to `target`, with a handler that serves `modules`. Each of `sources` goes to its top level."""
    try:
        with TemporaryDirectory(prefix="swflet-") as scratch:
            content, wanted = Path(scratch, "content"), Path(scratch, "requirements.txt")
            wanted.write_text(
                "\n".join([*_library_requirements(), *_users_requirements(requirements)]), encoding="utf-8"
            )
            bundle.install_dependencies(wanted, content, architecture)
            _copy(Path(swflet.__file__).parent, content, *_NOT_THE_LIBRARY)
            for source in sources:
                _copy(source, content)
            handler = f"import swflet\n\nhandler = swflet.lambda_handler(*{list(modules)!r})\n"
            (content / f"{HANDLER_MODULE}.py").write_text(handler, encoding="utf-8")
            with suppress(DeploymentError):  # some wheels hold files that are not valid Python, and never import them
                bundle.precompile(content)
            bundle.write_zip(content, target)
    except OSError as error:
        raise DeploymentError(f"Could not build the worker's bundle: {error}") from error


def _library_requirements() -> list[str]:
    """Returns the packages that swflet's library needs, with the version bounds that swflet declares."""
    declared = {re.split(r"[^\w-]", line)[0]: line for line in requires("swflet") or () if "extra ==" not in line}
    return [declared.get(name, name) for name in _LIBRARY_REQUIREMENTS]


def _users_requirements(path: Path | None) -> list[str]:
    """Returns the lines of the user's requirements file, with the paths of nested files made absolute.

    swflet itself is left out, since it would bring the emulator's dependencies along.
    """
    if path is None:
        return []
    lines = path.read_text(encoding="utf-8").replace("\\\n", " ").splitlines()
    return [
        _NESTED_FILE.sub(lambda found: f'{found[1]} "{path.resolve().parent / found[2]}"', line)
        for line in lines
        if not _NAMES_SWFLET.match(line)
    ]


def _copy(source: Path, folder: Path, *left_out: str) -> None:
    """Copies a file or a folder into `folder`, without hidden files and the names in `left_out`."""
    target = folder / source.resolve().name
    if target.exists():
        raise DeploymentError(f"{source} has the name of something that is in the bundle already. Rename it.")
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(*_NEVER_COPIED, *left_out))
    else:
        shutil.copyfile(source, target)
