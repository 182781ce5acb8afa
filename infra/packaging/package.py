"""Builds what a deployment needs, without AWS. Only pip uses the network."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator

from infra import DeploymentError
from infra.packaging import bundle
from infra.packaging.tools import run_python
from infra.template import resources as template
from infra.template.intrinsics import Json

PROJECT = Path(__file__).resolve().parents[2]
# Chalice and SAM each ask for a region, though nothing that they write here depends on it.
_ANY_REGION = "us-east-1"


@dataclass(frozen=True)
class Package:
    template: Path
    bundle: Path


def package(out: Path, *, architecture: str = "arm64") -> Package:
    if architecture not in bundle.MACHINES:
        raise DeploymentError(f"Lambda has no architecture {architecture!r}. Choose {' or '.join(bundle.MACHINES)}.")
    built = Package(out / "template.json", out / "deployment.zip")
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="swflet-") as scratch:
            _build(Path(scratch), architecture, built)
    except OSError as error:
        raise DeploymentError(f"Could not write the package: {error}") from error
    return built


def _build(scratch: Path, architecture: str, built: Package) -> None:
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
    """On a copy, since Chalice writes into the project. Returns its template, and its zip of our own code."""
    project, additions, out = scratch / "project", scratch / "additions.json", scratch / "chalice"
    sources = [PROJECT / "app.py", PROJECT / ".chalice" / "config.json", *(PROJECT / "chalicelib").rglob("*.py")]
    for source in sources:
        copy = project / source.relative_to(PROJECT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    additions.write_text(json.dumps(template.additions(architecture)), encoding="utf-8")
    run_python(
        "package the functions with Chalice",
        *("-B", "-c", "from chalice.cli import main; raise SystemExit(main())"),
        *("--project-dir", project, "package", "--stage", "any", "--merge-template", additions, out),
        environment=_environment_without_aws(),
    )
    return json.loads((out / "sam.json").read_text(encoding="utf-8")), out / "deployment.zip"


def _environment_without_aws() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_DEFAULT_REGION": _ANY_REGION,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def _check_runtime(sam: Json) -> None:
    """Chalice falls back on the nearest runtime that it knows, which could not load this Python's wheels."""
    runtime, running = sam["Resources"]["Api"]["Properties"]["Runtime"], "python{}.{}".format(*sys.version_info)
    if runtime != running:
        raise DeploymentError(f"Chalice knows no Lambda runtime for {running}. Install swflet under {runtime}.")


def _expand(sam: Json) -> Json:
    """Into plain CloudFormation, so that the template which is checked is the one which is deployed."""
    # A real session would read the user's AWS profile.
    translator = Translator({}, Parser(), boto_session=SimpleNamespace(region_name=_ANY_REGION))
    stack: Json = translator.translate(sam, parameter_values={})
    return stack
