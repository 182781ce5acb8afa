"""The generated shapes are what the generator writes today."""

from importlib.metadata import version

import pytest

from scripts.generate_shapes import ROOT, generated_files


def test_the_generated_files_are_current():
    pins = (ROOT / "constraints.txt").read_text().split()
    if f"botocore=={version('botocore')}" not in pins:
        pytest.skip("The shapes come from the pinned botocore, and another version's model may differ.")
    files = generated_files()
    assert len(files) == 2
    for path, source in files.items():
        assert path.read_text() == source, f"{path} is out of date. Run `make shapes`."
