"""Finds the source identity: the caller's own AWS credentials, as opposed to the keys that a deployment issues."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

import boto3
import botocore.session
from botocore.credentials import CredentialProvider, CredentialResolver, Credentials, ReadOnlyCredentials
from botocore.exceptions import BotoCoreError, ClientError

from swflet.access.endpoint import Endpoint
from swflet.access.errors import AccessError
from swflet.access.keys import ISSUED_KEY_PREFIX

_OUR_PROCESS = re.compile(r"""\bswflet(\.exe)?['"]?\s+credentials\b""")


def source_session(endpoint: Endpoint, profile: str | None = None) -> boto3.Session:
    """Returns a session for the named profile, or else for boto3's usual search less swflet's own profiles."""
    try:
        session = botocore.session.Session(profile=profile)
        if _runs_swflet(session):
            if profile:
                raise AccessError(f"Profile {profile} gets its keys from swflet. Name one with AWS credentials.")
            session = botocore.session.Session(session_vars={"profile": (None, None, None, None)})
        if _would_receive_sts_calls(endpoint):
            session.set_config_variable("ignore_configured_endpoint_urls", True)
        if _runs_swflet(session):  # the default profile is ours too
            session.get_component("credential_provider").remove("custom-process")
        return boto3.Session(botocore_session=session)
    except BotoCoreError as error:
        raise AccessError(str(error)) from error


def source_credentials(session: boto3.Session) -> ReadOnlyCredentials:
    """Returns the session's AWS credentials, or raises AccessError with advice on how to get some."""
    try:
        credentials = session.get_credentials()
        frozen = credentials and credentials.get_frozen_credentials()
    # botocore lets out OSError and ValueError from a token file or another credential process.
    except (BotoCoreError, ClientError, OSError, ValueError) as error:
        raise AccessError(f"Your AWS credentials could not be loaded: {str(error).strip()}") from error
    if not frozen:
        raise AccessError(
            "No AWS credentials were found to prove who you are. Sign in to AWS, or name the profile that has "
            "them with --profile."
        )
    if frozen.access_key.startswith(ISSUED_KEY_PREFIX):
        raise AccessError("These keys were issued by swflet, and prove nothing to AWS. Use your AWS credentials.")
    return frozen


def session_signing_with(credentials: Credentials) -> botocore.session.Session:
    """Returns a session that uses only these credentials, so that keys in the environment cannot take their place."""

    class Provider(CredentialProvider):  # type: ignore[misc]
        def load(self) -> Credentials:
            return credentials

    session = botocore.session.Session()
    session.register_component("credential_provider", CredentialResolver([Provider()]))
    return session


def is_swflet_profile(options: Mapping[str, str]) -> bool:
    """Whether a profile with these options gets its keys from `swflet credentials`."""
    return bool(_OUR_PROCESS.search(options.get("credential_process", "")))


def _runs_swflet(session: botocore.session.Session) -> bool:
    return is_swflet_profile(session.get_scoped_config())


def _would_receive_sts_calls(endpoint: Endpoint) -> bool:
    """Whether AWS_ENDPOINT_URL would send STS calls to a deployment, which unlike the emulator has no STS."""
    if endpoint.scheme == "https" and "AWS_ENDPOINT_URL_STS" not in os.environ:
        with suppress(AccessError):
            return Endpoint.parse(os.environ.get("AWS_ENDPOINT_URL", "")) == endpoint
    return False
