"""Writes the AWS profile through which unmodified SDKs reach a deployment."""

import configparser
import os
import re
import shlex
import sys
from pathlib import Path

from swflet.access import ini
from swflet.access.connections import deployment_region
from swflet.access.endpoint import Endpoint
from swflet.access.errors import AccessError
from swflet.access.files import aws_config_file, aws_credentials_file, write_atomically
from swflet.access.identity import is_swflet_profile
from swflet.access.key_cache import KeyCache

_Sections = dict[str, dict[str, str]]
_NAME = re.compile(r"[\w@+.-]+", re.ASCII)  # what every SDK reads in a section's header
_CREDENTIAL_OPTION = re.compile(
    r"aws_(access_key_id|secret_access_key|session_token)|role_arn|source_profile|credential_(source|process)"
    r"|web_identity_token_file|sso_\w+|login_session"
)


def configure_profile(url: str, name: str = "swflet", source: str | None = None, region: str | None = None) -> Path:
    """Creates or updates profile `name`, and returns the file that it is in.

    `source` is the profile with the AWS identity to prove. Without `region`, the deployment is asked for it.
    """
    endpoint, path = Endpoint.parse(url), aws_config_file()
    if not _NAME.fullmatch(name):
        raise AccessError(f"{name!r} cannot name a profile. Use letters, digits and the characters _ - . + @.")
    region = region or deployment_region(url)
    text, sections = _read(path)
    _, stored_keys = _read(aws_credentials_file())
    profiles = _named(sections, "profile")
    _check_free(name, sections.get(profiles.get(name, ""), {}), stored_keys.get(name, {}))
    if source is not None:
        _check_source(source, name, {key: sections[header] for key, header in profiles.items()} | stored_keys)

    profile = profiles.get(name, "default" if name == "default" else f"profile {name}")
    services = sections.get(profile, {}).get("services") or name
    if not _NAME.fullmatch(services):
        raise AccessError(f"Profile {name} has `services = {services}`, which is not a plain name. Fix it first.")
    for other, header in profiles.items():
        if other != name and sections[header].get("services") == services:
            raise AccessError(f"Profile {other} also uses [services {services}]. Choose another name with --name.")
    # A plain endpoint_url would send the profile's calls to all other services here too.
    for section, option, value in [
        (profile, "region", region),
        (profile, "services", services),
        (profile, "credential_process", _command(endpoint, source)),
        (_named(sections, "services").get(services, f"services {services}"), "swf", f"\nendpoint_url = {endpoint.url}"),
    ]:
        text = ini.with_option(text, section, option, value)
    _write(path, text)
    KeyCache(endpoint).clear()  # a new deployment or emulator at an old address does not know the old keys
    return path


def _check_free(name: str, in_config: dict[str, str], in_credentials_file: dict[str, str]) -> None:
    """Raises if the profile already has credentials that are not swflet's."""
    ours = {"credential_process"} if is_swflet_profile(in_config) else set()
    for option in [*(option for option in in_config if option not in ours), *in_credentials_file]:
        if _CREDENTIAL_OPTION.fullmatch(option):
            raise AccessError(f"Profile {name} has other credentials ({option}). Choose another name with --name.")


def _check_source(source: str, name: str, profiles: _Sections) -> None:
    """Raises unless the source profile exists and has credentials of its own."""
    if source == name or is_swflet_profile(profiles.get(source, {})):
        raise AccessError(f"Profile {source} would get its keys from swflet. Name one with AWS credentials.")
    if source not in profiles:
        raise AccessError(f"There is no profile named {source!r} to take AWS credentials from.")


def _named(sections: _Sections, kind: str) -> dict[str, str]:
    """Returns the headers of one kind of section, by the name in them, which may be quoted."""
    headers = {}
    for header in sections:
        if match := re.fullmatch(rf"""{kind}\s+(["']?)(.+?)\1\s*""", header):
            headers[match[2]] = header
        elif (kind, header) == ("profile", "default"):
            headers[header] = header
    return headers


def _command(endpoint: Endpoint, source: str | None) -> str:
    """Returns the profile's `credential_process`."""
    # -P keeps a swflet.py in the caller's folder from running in our place.
    words = [sys.executable, "-P", "-m", "swflet", "credentials", "--endpoint", endpoint.url]
    words += ["--profile", source] if source else []
    # To the JavaScript SDK, # or ; after a space starts a comment, even between quotes.
    return re.sub(r"(?<=\s)(?=[#;])", "''", shlex.join(words))


def _read(path: Path) -> tuple[str, _Sections]:
    """Returns a config file's text and its sections. A missing file is empty."""
    try:
        text = path.read_bytes().decode() if path.is_file() else ""
        if text.startswith("\N{BYTE ORDER MARK}"):
            raise UnicodeError
        return text, ini.parse(text)
    except OSError as error:
        raise AccessError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise AccessError(f"{path} must be saved as UTF-8 without a byte order mark.") from None
    except configparser.Error as error:
        # configparser's own message quotes the line, which may hold a secret.
        line = getattr(error, "lineno", None) or getattr(error, "errors", [("?",)])[0][0]
        malformed = isinstance(error, configparser.ParsingError)
        problem = "is not a [section] or an option in one" if malformed else "repeats a section or an option"
        raise AccessError(f"Line {line} of {path} {problem}. Fix it first.") from None


def _write(path: Path, text: str) -> None:
    target = path.resolve()  # a link into a dotfiles repository stays a link
    try:
        exists = target.exists()
        if exists and target.is_file() and target.read_bytes() == text.encode():
            return
        if exists and not (target.is_file() and os.access(target, os.W_OK)):
            raise AccessError(f"{path} is not a writable file. AWS_CONFIG_FILE can name another.")
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(target, text.encode(), like=target if exists else None)
    except OSError as error:
        raise AccessError(f"{path} cannot be written: {error.strerror}.") from None
