"""What `swflet credentials` does. SDKs wait for it at every start, so botocore is imported only when it is needed."""

import os
from contextlib import suppress
from pathlib import Path

from swflet.access.endpoint import Endpoint
from swflet.access.errors import AccessError
from swflet.access.files import aws_config_file, aws_credentials_file
from swflet.access.key_cache import KeyCache
from swflet.access.keys import Keys

_NESTED = "SWFLET_FINDING_SOURCE"
# With these providers of botocore, the settings alone say who the caller is. Any other, such as another program or
# an instance's role, can change identity unseen, and so is asked every time.
_FIXED_BY_SETTINGS = {
    "env",
    "shared-credentials-file",
    "config-file",
    "assume-role",
    "assume-role-with-web-identity",
    "sso",
}


def process_output(url: str, profile: str | None, *, refresh: bool) -> dict[str, str | int]:
    """Returns the document that SDKs expect from a `credential_process`, with cached keys if they are still fresh."""
    if os.environ.get(_NESTED):
        raise AccessError("The source profile leads back to `swflet credentials`. Name one with AWS credentials.")
    os.environ[_NESTED] = "1"  # inherited by any credential process that the source profile starts
    endpoint = Endpoint.parse(url)
    cache = KeyCache(endpoint)
    if refresh:
        cache.clear()
    settings = _settings(profile)
    keys = (None if refresh else cache.get(settings)) or _from_source(endpoint, profile, cache, settings, refresh)
    return {
        "Version": 1,
        "AccessKeyId": keys.access_key_id,
        "SecretAccessKey": keys.secret_access_key,
        "SessionToken": keys.session_token,
        "Expiration": f"{keys.expires_at:%Y-%m-%dT%H:%M:%SZ}",
    }


def _from_source(endpoint: Endpoint, profile: str | None, cache: KeyCache, settings: str, refresh: bool) -> Keys:
    """Exchanges the caller's AWS credentials for keys, unless the cache has some for that very identity."""
    from swflet.access.exchange import ask_region, obtain_keys
    from swflet.access.identity import source_credentials, source_session

    session = source_session(endpoint, profile)
    source = source_credentials(session)
    entry = settings if session.get_credentials().method in _FIXED_BY_SETTINGS else repr(tuple(source))
    if not refresh and (keys := cache.get(entry)):
        return keys
    keys = obtain_keys(endpoint, ask_region(endpoint), source)
    cache.put(entry, keys)
    return keys


def _settings(profile: str | None) -> str:
    """Returns everything that selects an identity. It is generous: a needless difference costs one exchange."""
    variables = sorted(item for item in os.environ.items() if item[0].startswith("AWS_"))
    files = [aws_config_file(), aws_credentials_file()]
    if token_file := os.environ.get("AWS_WEB_IDENTITY_TOKEN_FILE"):
        files.append(Path(token_file))
    with suppress(OSError, RuntimeError):
        files += sorted(Path.home().glob(".aws/sso/cache/*.json"))  # who is signed in
    return repr((profile, variables, [_content(file) for file in files]))


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if file.is_file() else None
    except OSError:
        return None
