"""Reaches a deployment from Python."""

from typing import Any

from boto3 import Session
from botocore.config import Config
from botocore.credentials import RefreshableCredentials

from swflet.access.endpoint import Endpoint
from swflet.access.exchange import ask_region, obtain_keys
from swflet.access.identity import session_signing_with, source_credentials, source_session

READ_TIMEOUT_SECONDS = 70  # an idle poll may take 60


def connect(endpoint: str, session: Session | None = None, config: Config | None = None) -> Any:
    """Returns a boto3 SWF client for a deployment, with keys that renew themselves.

    Args:
        endpoint: The deployment's URL.
        session: Has the AWS identity to prove. By default it is the one that boto3 finds.
        config: More settings for the client.

    Raises:
        AccessError: The deployment does not admit that identity.
    """
    address = Endpoint.parse(endpoint)
    source = session or source_session(address)
    region = deployment_region(endpoint)
    signing = session_signing_with(refreshing_credentials(endpoint, source, region))
    settings = Config(read_timeout=READ_TIMEOUT_SECONDS).merge(config or Config())
    return Session(botocore_session=signing).client("swf", region, endpoint_url=address.url, config=settings)


def refreshing_credentials(
    endpoint: str, session: Session | None = None, region: str | None = None
) -> RefreshableCredentials:
    """Returns self-renewing keys for a deployment. Call the thread-safe `get_frozen_credentials()` for each request.

    Args:
        endpoint: The deployment's URL.
        session: Has the AWS identity to prove. By default it is the one that boto3 finds.
        region: The deployment's region, which saves asking for it. Requests are signed for "swf" in that region.
    """
    address = Endpoint.parse(endpoint)
    source = session or source_session(address)
    signing_region = region or deployment_region(endpoint)

    def renew() -> dict[str, str]:
        keys = obtain_keys(address, signing_region, source_credentials(source))
        return {
            "access_key": keys.access_key_id,
            "secret_key": keys.secret_access_key,
            "token": keys.session_token,
            "expiry_time": keys.expires_at.isoformat(),
        }

    return RefreshableCredentials.create_from_metadata(renew(), renew, "swflet")


def deployment_region(endpoint: str) -> str:
    """Asks the deployment at the URL `endpoint` which region it is in. That needs no credentials."""
    return ask_region(Endpoint.parse(endpoint))
