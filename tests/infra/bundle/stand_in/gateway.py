"""An HTTP API's default route, in payload format 2.0, and a proxy for programs that cannot get keys from it."""

import uuid
from base64 import b64encode

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

from swflet.access.connections import refreshing_credentials
from tests.infra.bundle.stand_in.servers import serving
from tests.support.endpoints import post
from tests.support.iam import REGION


def proxy_to(function, path, headers, body):
    path, _, query = path.partition("?")
    http = {"method": "POST", "path": path, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"}
    reply = function.invoke(
        {
            "version": "2.0",
            "routeKey": "$default",
            "rawPath": path,
            "rawQueryString": query,
            "headers": headers | {"x-forwarded-for": "127.0.0.1", "x-forwarded-proto": "https"},
            "requestContext": {"requestId": str(uuid.uuid4()), "stage": "$default", "http": http},
            "body": b64encode(body).decode(),
            "isBase64Encoded": True,
        }
    )
    return reply["statusCode"], reply["headers"], reply["body"].encode()


def signing_proxy(endpoint, session):
    """Passes each request on, signed as this session's principal."""
    keys = refreshing_credentials(endpoint, session)

    def answer(path, headers, body):
        kept = {name: headers[name] for name in ("content-type", "x-amz-target")}
        request = AWSRequest("POST", endpoint + path, kept, body)
        SigV4Auth(keys.get_frozen_credentials(), "swf", REGION).add_auth(request)
        reply = post(endpoint, path, body, dict(request.headers))
        return reply.status, {"Content-Type": reply.headers["Content-Type"]}, reply.body

    return serving(answer)
