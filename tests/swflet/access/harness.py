"""The `swflet` command as a user runs it, and a deployment whose answers a test can script."""

import json
import os
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer


def swflet_command(*arguments, **environment):
    command = [sys.executable, "-m", "swflet", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=60)


def printed(*arguments, **environment):
    result = swflet_command(*arguments, **environment)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def refusal(*arguments, **environment):
    result = swflet_command(*arguments, **environment)
    assert result.returncode != 0
    assert result.stdout == ""
    assert "Traceback" not in result.stderr
    return result.stderr


def key_options(key_id, secret="dummy-secret"):
    return f"aws_access_key_id = {key_id}\naws_secret_access_key = {secret}\n"


class StubDeployment(HTTPServer):
    """Admits everyone. The keys that it issues are numbered, and name the key id that asked for them."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.region, self.lifetime = "eu-west-1", 3600
        self.faults = []  # (status, body, headers) for the next exchanges
        self.requests, self.proofs = [], []

    def answer(self, headers, body):
        self.requests.append(headers)
        if headers["X-Amz-Target"] == "Swflet.DescribeDeployment":
            return 200, {"region": self.region}, {}
        if headers["X-Amz-Target"] != "Swflet.GetCredentials":
            return 200, {"domainInfos": []}, {}
        self.proofs.append(proof := json.loads(body))
        if self.faults:
            return self.faults.pop(0)
        keys = {
            "accessKeyId": f"SWFL-{len(self.proofs)}-{proof['accessKeyId']}",
            "secretAccessKey": "issued-secret",
            "sessionToken": "issued-token",
            "expiration": int(time.time()) + self.lifetime,
        }
        return 200, keys, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, body, headers = self.server.answer(self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
