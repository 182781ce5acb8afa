"""The steps that build a Lambda zip. It is built for the version of Python that builds it."""

import shutil
import sys
import zipfile
from pathlib import Path

from infra.packaging.tools import run_python

MACHINES = {"arm64": "aarch64", "x86_64": "x86_64"}
# The models of all the other services would be most of the zip.
AWS_SERVICES = {"dynamodb", "dynamodbstreams", "events", "iam", "lambda", "secretsmanager", "sqs", "sts", "swf"}

_LAMBDA_FOLDER = "/var/task"
_LAMBDA_GLIBC_MINOR = 26 if sys.version_info < (3, 12) else 34  # Amazon Linux 2, then 2023
_OLDEST_GLIBC_MINOR = 17
_FIXED_TIME = (1980, 1, 1, 0, 0, 0)
_UNIX, _READABLE_FILE = 3, 0o100644


def install_dependencies(requirements: Path, folder: Path, architecture: str) -> None:
    """Installs wheels for Lambda's platform into the folder.

    Chalice could do this, but when it finds no wheel it only prints a message and leaves the package out.
    """
    machine = MACHINES[architecture]
    minors = range(_LAMBDA_GLIBC_MINOR, _OLDEST_GLIBC_MINOR - 1, -1)
    tags = [*(f"manylinux_2_{minor}_{machine}" for minor in minors), f"manylinux2014_{machine}"]
    run_python(
        f"get wheels of the functions' dependencies for Linux on {architecture}",
        *("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", "--no-warn-conflicts"),
        *("--only-binary=:all:", "--implementation=cp", *(f"--platform={tag}" for tag in tags)),
        *("--no-user", "--target", folder, "--requirement", requirements),
    )
    # Scripts name this machine's interpreter, and a RECORD holds their hashes.
    shutil.rmtree(folder / "bin", ignore_errors=True)
    for record in folder.glob("*.dist-info/RECORD"):
        record.unlink()


def drop_unused_models(folder: Path) -> None:
    """Deletes botocore's models of the services that the functions never call."""
    for models in (folder / "botocore" / "data").glob("*"):
        if models.is_dir() and models.name not in AWS_SERVICES:
            shutil.rmtree(models)


def precompile(folder: Path) -> None:
    """Compiles the folder's modules, which Lambda's read-only disk would otherwise have done at every cold start.

    The bytecode is marked by hash, since the zip keeps no modification times.
    """
    run_python(
        "compile the bundle",
        *("-I", "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash"),
        *("-s", folder, "-p", _LAMBDA_FOLDER, folder),
    )


def write_zip(folder: Path, target: Path) -> None:
    """Zips the folder with fixed times and modes, so that unchanged code gives the same bytes and is not redeployed."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name, _FIXED_TIME)
            entry.create_system, entry.external_attr = _UNIX, _READABLE_FILE << 16
            archive.writestr(entry, files[name].read_bytes(), zipfile.ZIP_DEFLATED)
