"""The zip that `swflet package` writes, and how building it fails."""

import json
import platform
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import msgspec
import pytest

from infra.errors import DeploymentError
from infra.packaging import bundle
from infra.packaging.package import PROJECT, build_package

HOST = PROJECT / "chalicelib" / "aws" / "host.py"
START_THE_FUNCTIONS = """
import sys
sys.path.insert(0, sys.argv[1])
import app, botocore.session
from chalicelib.aws import host
from chalicelib.protocol.validation import service_model
for service in sys.argv[2:]:
    botocore.session.Session().create_client(service, "us-east-1")
print(service_model()["metadata"]["serviceId"])
"""


@pytest.fixture(scope="module")
def built(built_package):
    return built_package


@pytest.fixture(scope="module")
def names(built):
    with zipfile.ZipFile(built.bundle) as archive:
        return archive.namelist()


def test_it_holds_the_service_and_its_pinned_dependencies_and_no_more(names):
    pins = re.findall(r"^(\S+)==(\S+)", (PROJECT / "requirements.txt").read_text(), re.MULTILINE)
    modules = {"app.py", "chalice", "chalicelib", "__pycache__"}
    modules |= {"botocore", "cachetools", "dateutil", "jmespath", "msgspec", "pynamodb", "six.py", "urllib3"}

    top_level = {name.split("/")[0] for name in names}

    assert top_level == modules | {f"{name.replace('-', '_')}-{version}.dist-info" for name, version in pins}


def test_the_bundle_pins_the_versions_that_the_tests_run_on():
    def pins(file):
        return set(re.findall(r"^\S+==\S+", (PROJECT / file).read_text(), re.MULTILINE))

    assert pins("requirements.txt") <= pins("constraints.txt")


def test_every_module_is_compiled_for_the_templates_runtime_and_no_other(built, names):
    runtime = json.loads(built.template.read_text())["Resources"]["Api"]["Properties"]["Runtime"]
    tag = "cpython-" + runtime.removeprefix("python").replace(".", "")
    sources = [Path(name) for name in names if name.endswith(".py")]

    assert {Path(name) for name in names if name.endswith(".pyc")} == {
        source.parent / "__pycache__" / f"{source.stem}.{tag}.pyc" for source in sources
    }


def test_lambda_can_read_every_file(built):
    with zipfile.ZipFile(built.bundle) as archive:
        assert {entry.external_attr >> 16 for entry in archive.infolist()} == {0o100644}


def test_it_has_the_models_of_the_services_that_the_host_uses_and_no_others(names):
    used = {"dynamodb", "swf", *re.findall(r'client[(,] ?"(\w+)"', HOST.read_text())}

    assert {found[1] for name in names if (found := re.match(r"botocore/data/([^/]+)/", name))} == used


def test_it_starts_with_nothing_but_the_standard_library_and_compiles_nothing(built, tmp_path):
    shutil.unpack_archive(built.bundle, tmp_path)
    compiled = {path: path.read_bytes() for path in tmp_path.rglob("*.pyc")}
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        # The bundle's one native extension cannot load here, so this machine's build stands in.
        shutil.copytree(Path(msgspec.__file__).parent, tmp_path / "msgspec", dirs_exist_ok=True)
        compiled = {path: content for path, content in compiled.items() if "msgspec" not in path.parts}
    command = [sys.executable, "-I", "-S", "-c", START_THE_FUNCTIONS, tmp_path, *bundle.AWS_SERVICES]

    result = subprocess.run(command, capture_output=True, text=True, check=False)

    assert (result.stdout, result.stderr) == ("SWF\n", "")
    assert [path for path, content in compiled.items() if path.read_bytes() != content] == []


def test_building_again_gives_the_same_bytes_wherever_and_by_whom(built, tmp_path, monkeypatch):
    (tmp_path / "app.py").write_text("raise SystemExit('the wrong app')")
    (tmp_path / "chalice.py").write_text("raise SystemExit('the wrong Chalice')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AWS_PROFILE", "not-configured")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    monkeypatch.setenv("PYTHONOPTIMIZE", "2")

    again = build_package(Path("not/there/yet"), architecture="x86_64")

    assert again.bundle.read_bytes() == built.bundle.read_bytes()
    assert again.template.read_text() == built.template.read_text()


def test_the_default_is_arm64_in_both_the_template_and_the_zip(tmp_path):
    built = build_package(tmp_path)

    resources = json.loads(built.template.read_text())["Resources"].values()
    functions = [resource["Properties"] for resource in resources if resource["Type"] == "AWS::Lambda::Function"]
    with zipfile.ZipFile(built.bundle) as archive:
        (extension,) = [name for name in archive.namelist() if name.endswith(".so")]
    assert [function["Architectures"] for function in functions] == [["arm64"]] * 5
    assert "aarch64-linux" in extension


def test_a_dependency_without_a_wheel_is_an_error(tmp_path):
    (tmp_path / "source_only-1.0.tar.gz").touch()
    requirements = tmp_path / "requirements.txt"
    requirements.write_text(f"--no-index\n--find-links {tmp_path.as_uri()}\nsource-only==1.0\n")

    with pytest.raises(DeploymentError, match=r"(?s)Could not get wheels .* on arm64:.*source-only==1\.0"):
        bundle.install_dependencies(requirements, tmp_path / "content", "arm64")


def test_a_failed_build_leaves_no_package(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))

    with pytest.raises(DeploymentError, match="Could not get wheels"):
        build_package(tmp_path)

    assert list(tmp_path.iterdir()) == []


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "out").touch()

    with pytest.raises(DeploymentError, match="Could not write the package"):
        build_package(tmp_path / "out")
