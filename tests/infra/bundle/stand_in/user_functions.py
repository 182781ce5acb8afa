"""Lambda's Invoke, for the functions that a workflow names. The start of a name says how its function behaves."""

import json
import threading
from collections import Counter, defaultdict
from urllib.parse import unquote

THROTTLED_ATTEMPTS = 2


class UserFunctions:
    def __init__(self):
        self.attempts, self.signers, self.released = Counter(), {}, defaultdict(threading.Event)
        self.replies = {}  # the others echo

    def answer(self, path, headers, body):
        name = unquote(path.split("/")[3])
        self.attempts[name] += 1
        self.signers[name] = headers["authorization"].partition("Credential=")[2].partition("/")[0]
        if name.startswith("throttled") and self.attempts[name] <= THROTTLED_ATTEMPTS:
            return _error(429, "TooManyRequestsException")
        if name.startswith("unavailable"):
            return _error(500, "ServiceException")
        if name.startswith("raising"):
            return 200, {"X-Amz-Function-Error": "Unhandled"}, b'{"errorType": "ValueError"}'
        if name.startswith("slow"):
            self.released[name].wait(60)
        return 200, {}, self.replies.get(name, body)


def _error(status, code):
    return status, {"x-amzn-ErrorType": code}, json.dumps({"message": code}).encode()
