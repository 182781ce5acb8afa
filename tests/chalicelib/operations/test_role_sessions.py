"""What a runner on AWS keeps between one invocation of a user's function and the next."""

from io import BytesIO

from botocore.exceptions import ClientError

from chalicelib.aws.functions import LambdaFunctions
from chalicelib.engine.run import SECOND


class Aws:
    """The clock, STS and Lambda."""

    def __init__(self):
        self.time, self.sessions, self.clients, self.revoked = 0, 0, 0, False
        self._functions = LambdaFunctions(lambda: self, self._new_client, self)

    def run_after(self, seconds, role="role"):
        self.time += seconds * SECOND
        with self._functions.acting_as(role) as invoke:
            return invoke("function", "{}", 60).error, self.sessions, self.clients

    def now(self):
        return self.time

    def assume_role(self, **request):
        self.sessions, self.revoked = self.sessions + 1, False
        return {"Credentials": dict.fromkeys(("AccessKeyId", "SecretAccessKey", "SessionToken"), str(self.sessions))}

    def invoke(self, **request):
        if self.revoked:
            raise ClientError({"Error": {"Code": "AccessDeniedException"}}, "Invoke")
        return {"Payload": BytesIO(b"{}")}

    def _new_client(self, **settings):
        self.clients += 1
        return self


def test_a_session_lasts_a_minute_and_a_connection_only_while_it_is_busy():
    aws = Aws()
    counts = [aws.run_after(seconds)[1:] for seconds in (0, 4, 4, 6, 50)]
    assert counts == [(1, 1), (1, 1), (1, 1), (1, 2), (2, 3)]


def test_roles_share_neither():
    aws = Aws()
    assert [aws.run_after(0, role)[1:] for role in "aba"] == [(1, 1), (2, 2), (2, 2)]


def test_a_revoked_session_fails_one_task_only():
    aws = Aws()
    aws.run_after(0)
    aws.revoked = True
    assert [aws.run_after(0)[0] for _ in range(2)] == ["AccessDeniedException", None]
