"""Stock clients behind one signature, `call(operation, **members)`, each in a process of its own.

Each takes an endpoint and, optionally, environment variables to add; a value of None removes a variable.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from botocore import xform_name

HERE = Path(__file__).parent


class ClientFault(Exception):
    """A fault as the client understood it."""

    def __init__(self, code, message):
        super().__init__(code, message)
        self.code = code
        self.message = message


def profile_environment(config_file, profile):
    """Makes a client take its credentials from this profile, instead of the suite's dummy keys."""
    return {
        "AWS_CONFIG_FILE": str(config_file),
        "AWS_PROFILE": profile,
        "AWS_ACCESS_KEY_ID": None,
        "AWS_SECRET_ACCESS_KEY": None,
    }


def aws_cli(endpoint, environment=None):
    def call(operation, **members):
        command = [Path(sys.executable).with_name("aws"), "--endpoint-url", endpoint, "--output", "json", "swf"]
        result = _run([*command, xform_name(operation, "-"), "--cli-input-json", json.dumps(members)], environment)
        if fault := re.search(r"An error occurred \((\w+)\) when calling [^:]*: ?(.*)", result.stderr):
            raise ClientFault(*fault.groups())
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout or "{}")

    return call


def localstack_client(endpoint, environment=None):
    """Finds the endpoint through `LOCALSTACK_HOST`, unless the environment has `AWS_ENDPOINT_URL`."""
    located = {"LOCALSTACK_HOST": urlsplit(endpoint).netloc} | (environment or {})
    return _script([sys.executable, HERE / "localstack_call.py"], located)


def javascript_sdk(endpoint, environment=None):
    _install_node_modules(HERE / "js")
    located = {"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": os.environ["AWS_DEFAULT_REGION"]} | (environment or {})
    return _script(["node", HERE / "js" / "call.js"], located)


def _install_node_modules(folder):
    installed = folder / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (folder / "package-lock.json").stat().st_mtime:
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=folder, check=True)


def _script(command, environment):
    def call(operation, **members):
        result = _run([*command, operation, json.dumps(members)], environment)
        assert result.returncode == 0, result.stderr
        outcome = json.loads(result.stdout)
        if "fault" in outcome:
            raise ClientFault(*outcome["fault"])
        return outcome["response"]

    return call


def _run(command, environment):
    merged = {name: value for name, value in (os.environ | (environment or {})).items() if value is not None}
    return subprocess.run(command, env=merged, capture_output=True, text=True, timeout=120, check=False)
