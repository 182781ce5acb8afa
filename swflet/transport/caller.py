"""Where calls go and who makes them, found as boto3 finds it. All of this may block, so it runs in a thread."""

import os
import re
import ssl
from typing import Any
from urllib.parse import urlsplit

import boto3
from botocore.credentials import Credentials, ReadOnlyCredentials
from botocore.exceptions import BotoCoreError, ClientError
from botocore.utils import get_environ_proxies

from swflet.access.connections import deployment_region, refreshing_credentials
from swflet.access.endpoint import Endpoint
from swflet.access.errors import AccessError
from swflet.access.identity import source_session
from swflet.access.keys import ISSUED_KEY_PREFIX

_EMULATOR_REGION = "us-east-1"
_AMAZON_HOST = re.compile(r"(.+\.)?swf(-fips)?\.[a-z0-9-]+\.(vpce\.)?(amazonaws\.(com|com\.cn|eu)|api\.aws)")


class Caller:
    """Finds the endpoint, region, proxy and keys for a client's calls. Its arguments are `Client`'s."""

    def __init__(self, endpoint: str | None, session: boto3.Session | None, exchange_keys: bool | None) -> None:
        self._given_session, self._may_exchange = session, exchange_keys is not False
        try:
            self._session = session or boto3.Session()
            region = self._session.region_name or os.environ.get("AWS_REGION")
            self.url: str = (endpoint or self._configured_url(region)).rstrip("/")
        except BotoCoreError as error:
            raise AccessError(str(error)) from error
        address = urlsplit(self.url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise AccessError("The endpoint must look like https://HOST or http://HOST:PORT.")
        self.is_emulator = address.scheme == "http"  # Amazon SWF and deployments have only HTTPS
        self.is_amazon = bool(_AMAZON_HOST.fullmatch(address.hostname))
        if not region and address.hostname.startswith("swf."):
            raise AccessError("No region is set. Set AWS_DEFAULT_REGION, or give the endpoint of a swflet.")
        self.region: str = region or (_EMULATOR_REGION if self.is_emulator else deployment_region(self.url))
        is_local = address.hostname in ("localhost", "127.0.0.1", "::1")  # a proxy would reach its own machine
        self.proxy: str | None = None if is_local else get_environ_proxies(self.url).get(address.scheme)
        bundle = os.environ.get("AWS_CA_BUNDLE") or self._session._session.get_config_variable("ca_bundle")
        self.tls = ssl.create_default_context(cafile=bundle) if bundle and not self.is_emulator else None
        self._credentials: Credentials | None = None
        self._has_exchanged = False
        if exchange_keys:
            self._exchange()

    def keys(self) -> ReadOnlyCredentials:
        """Returns the keys to sign with. They last for minutes at least, since botocore renews them well ahead."""
        try:
            self._credentials = self._credentials or self._session.get_credentials()
            if self._credentials:
                return self._credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError, OSError, ValueError, RuntimeError) as error:
            raise AccessError(f"Your AWS credentials could not be loaded: {str(error).strip()}") from error
        if not self.is_emulator:
            raise AccessError("No AWS credentials were found. Sign in to AWS, or choose a profile.")
        self._credentials = Credentials("emulator", "emulator")
        return self._credentials.get_frozen_credentials()

    def needs_new_keys(self, code: str, message: str, keys: ReadOnlyCredentials) -> bool:
        """Whether new keys from the deployment would cure this refusal. Nothing that Amazon SWF says leads here."""
        if self._has_exchanged:  # an emulator was reset, or the signing secret was replaced
            return code in ("UnrecognizedClientException", "ExpiredTokenException", "InvalidSignatureException")
        is_asked_to = code == "UnrecognizedClientException" and "swflet configure" in message
        return self._may_exchange and is_asked_to and not keys.access_key.startswith(ISSUED_KEY_PREFIX)

    def exchanged_keys(self) -> ReadOnlyCredentials:
        """Gets new keys from the deployment, and returns them."""
        self._exchange()
        return self.keys()

    def s3(self) -> Any:
        """Returns a boto3 S3 client for large payloads."""
        keys, session = self.keys(), self._session
        if keys.access_key.startswith(ISSUED_KEY_PREFIX) and not self._has_exchanged:
            session = source_session(Endpoint.parse(self.url))  # a deployment's keys mean nothing to S3
        if not self.is_emulator:
            return session.client("s3", self.region)
        dummies = () if session.get_credentials() else ("emulator", "emulator")
        options = dict(zip(("aws_access_key_id", "aws_secret_access_key"), dummies, strict=False))
        s3 = session.client("s3", self.region, **options)
        if ".amazonaws.com" in s3.meta.endpoint_url:  # no other S3 was chosen, and the emulator has one
            return session.client("s3", self.region, endpoint_url=self.url, **options)
        return s3

    def _configured_url(self, region: str | None) -> str:
        # The keys are never used. They keep boto3 from searching for real ones.
        client = self._session.client(
            "swf", region or _EMULATOR_REGION, aws_access_key_id="unused", aws_secret_access_key="unused"
        )
        url: str = client.meta.endpoint_url
        return url

    def _exchange(self) -> None:
        self.region = deployment_region(self.url)
        self._credentials = refreshing_credentials(self.url, self._given_session, self.region)
        self._has_exchanged = True
