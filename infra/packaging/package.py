"""Builds what a deployment needs, without AWS. Only pip uses the network."""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from infra.errors import DeploymentError
from infra.packaging import bundle
from infra.packaging.tools import run_python
from infra.template.stack import additions
from infra.terminal import working
from swflet.swf.shapes import Json

PROJECT = Path(__file__).resolve().parents[2]
# Chalice and SAM each ask for a region, though nothing that they write here depends on it.
_ANY_REGION = "us-east-1"


class Package:
    """The two files that a deployment needs: the CloudFormation template, and the zip that all functions share."""

    def __init__(self, folder: Path) -> None:
        self.template, self.bundle = folder / "template.json", folder / "deployment.zip"


def build_package(out: Path, *, architecture: str = "arm64") -> Package:
    """Builds a package in the folder `out`."""
    built = Package(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with working("Building the package"), TemporaryDirectory(prefix="swflet-") as scratch:
            _build(Path(scratch), architecture, built)
    except OSError as error:
        raise DeploymentError(f"Could not write the package: {error}") from error
    return built


def _build(scratch: Path, architecture: str, built: Package) -> None:
    """Builds both files in `scratch`, and writes them out only once every other step has succeeded."""
    sam, code = _run_chalice(scratch, architecture)
    _check_runtime(sam)
    content = scratch / "content"
    bundle.install_dependencies(PROJECT / "requirements.txt", content, architecture)
    bundle.drop_unused_models(content)
    shutil.unpack_archive(code, content)
    bundle.precompile(content)
    stack = _expand(sam)
    bundle.write_zip(content, built.bundle)
    built.template.write_text(json.dumps(stack, indent=1, sort_keys=True) + "\n", encoding="utf-8")


def _run_chalice(scratch: Path, architecture: str) -> tuple[Json, Path]:
    """Runs `chalice package`, and returns its SAM template and its zip of our own code.

    It runs on a copy of the project, because Chalice writes into the project's folder.
    """
    project, merged, out = scratch / "project", scratch / "additions.json", scratch / "chalice"
    sources = [PROJECT / "app.py", PROJECT / ".chalice" / "config.json", *(PROJECT / "chalicelib").rglob("*.py")]
    for source in sources:
        copy = project / source.relative_to(PROJECT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    merged.write_text(json.dumps(additions(architecture)), encoding="utf-8")
    run_python(
        "package the functions with Chalice",
        *("-B", "-c", "from chalice.cli import main; raise SystemExit(main())"),
        *("--project-dir", project, "package", "--stage", "any", "--merge-template", merged, out),
        environment=_environment_without_aws(),
    )
    return json.loads((out / "sam.json").read_text(encoding="utf-8")), out / "deployment.zip"


def _environment_without_aws() -> dict[str, str]:
    """Returns this process's environment, changed so that Chalice finds no profile or credentials."""
    return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_DEFAULT_REGION": _ANY_REGION,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def _check_runtime(sam: Json) -> None:
    """Raises unless Chalice chose this Python's runtime. It falls back on another, which could not load the wheels."""
    runtime, running = sam["Resources"]["Api"]["Properties"]["Runtime"], "python{}.{}".format(*sys.version_info)
    if runtime != running:
        raise DeploymentError(f"Chalice knows no Lambda runtime for {running}. Install swflet under {runtime}.")


def _expand(sam: Json) -> Json:
    """Translates SAM into plain CloudFormation, so that the template that is tested is the one that is deployed."""
    # Imported here because deploying a package that is already built does not need the `deploy` extra.
    from samtranslator.parser.parser import Parser
    from samtranslator.translator.translator import Translator

    # A real session would read the user's AWS profile.
    translator = Translator({}, Parser(), boto_session=SimpleNamespace(region_name=_ANY_REGION))
    stack: Json = translator.translate(sam, parameter_values={})
    return stack
