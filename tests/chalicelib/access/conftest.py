"""A deployment whose STS, IAM and clock the test controls. The service's own code asks them."""

import json
import time
from types import SimpleNamespace

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

from chalicelib.authority import Authority
from chalicelib.aws.iam import AwsIam
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from tests.support.rig import Refusal, Rig, api_event

ACCOUNT = "123456789012"
HOST = "swf.example.test"
ROLE = f"arn:aws:iam::{ACCOUNT}:role/team/worker"


def basic_time(seconds):
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(seconds))


def identity_xml(arn, account=ACCOUNT, user_id="ROLEID:session"):
    members = f"<Arn>{arn}</Arn><UserId>{user_id}</UserId><Account>{account}</Account>"
    result = f"<GetCallerIdentityResult>{members}</GetCallerIdentityResult>"
    return f'<GetCallerIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/">{result}</GetCallerIdentityResponse>'


class Signer(SigV4Auth):
    """botocore's signer, at a chosen time."""

    def __init__(self, keys, at, region="us-east-1", service="swf"):
        super().__init__(
            Credentials(keys["accessKeyId"], keys["secretAccessKey"], keys["sessionToken"]), service, region
        )
        self.at = at

    def _modify_request_before_signing(self, request):
        request.context["timestamp"] = basic_time(self.at)
        super()._modify_request_before_signing(request)


class Deployment:
    exceptions = SimpleNamespace(NoSuchEntityException=KeyError)

    def __init__(self):
        self.rig = Rig(MotoTable("table", table_schema(), lambda pk, sk, attributes: None), "table")
        self.time = time.time()
        self.sts_reply = (200, identity_xml(f"arn:aws:sts::{ACCOUNT}:assumed-role/worker/session"))
        self.sts_requests, self.simulations = [], []
        self.roles = {"worker": {"Arn": ROLE, "RoleId": "ROLEID"}}
        self.answers = {}  # by action: IAM's result, or an error code
        self.service = self.instance()

    def instance(self, listed=(ROLE,), keyring=None):
        iam = AwsIam(lambda: self, self._post_to_sts, self.now)
        authority = Authority(iam=iam, keyring=keyring or self, listed=listed, audience=HOST, wall_time=self.now)
        return self.rig.function(authority).service

    def now(self):
        return self.time

    def secrets(self, refresh=False):
        return [b"the signing secret"]

    def _post_to_sts(self, headers, body):
        self.sts_requests.append((headers, body))
        return self.sts_reply

    def get_role(self, **request):
        return {"Role": self.roles[request["RoleName"]]}

    def simulate_principal_policy(self, **request):
        self.simulations.append(request)
        answer = self.answers.get(request["ActionNames"][0], {"EvalDecision": "allowed"})
        if isinstance(answer, str):
            raise ClientError({"Error": {"Code": answer}}, "SimulatePrincipalPolicy")
        return {"EvaluationResults": [answer] if answer else []}

    def send(self, event):
        reply = self.service.answer(event)
        body = json.loads(reply["body"] or "{}")
        if reply["statusCode"] != 200:
            raise Refusal(reply["statusCode"], body)
        return body

    def get_keys(self, **changes):
        proof = {
            "audience": HOST,
            "accessKeyId": "AKID",
            "date": basic_time(self.time),
            "signature": "0" * 64,
        } | changes
        return self.send(api_event("", json.dumps(proof), {"x-amz-target": "Swflet.GetCredentials", "host": HOST}))

    def signed(self, keys, operation="DescribeDomain", members=None, *, at=None, headers=None, query="", **scope):
        body = json.dumps({"name": "domain"} if members is None else members)
        sent = {"x-amz-target": f"SimpleWorkflowService.{operation}"} if headers is None else headers
        request = AWSRequest("POST", f"https://{HOST}/?{query}", headers=sent, data=body.encode())
        Signer(keys, at or self.time, **scope).add_auth(request)
        event = api_event(
            operation, body, {"host": HOST} | {name.lower(): value for name, value in request.headers.items()}
        )
        return event | {"rawQueryString": query}

    def refusal(self, action, *arguments, **options):
        with pytest.raises(Refusal) as raised:
            action(*arguments, **options)
        return raised.value


@pytest.fixture
def deployment():
    return Deployment()


@pytest.fixture
def keys(deployment):
    return deployment.get_keys()
