import os
import shlex
import subprocess
import sys

import boto3
import pytest
from botocore.configloader import load_config

from swflet import AccessError
from swflet.access.profiles import configure_profile
from tests.swflet.access.harness import key_options, printed, refusal

OTHERS = (
    "# mine\n[default]\nregion=us-west-2 ; home\ns3 =\n    max_queue_size = 5\n\n; café\n[profile work]\nOutput: json\n"
)


def process(url):
    return f"{shlex.quote(sys.executable)} -P -m swflet credentials --endpoint {url}"


def written(url):
    return (
        f"[profile swflet]\nregion = eu-west-1\nservices = swflet\ncredential_process = {process(url)}\n\n"
        f"[services swflet]\nswf =\n  endpoint_url = {url}\n"
    )


def test_a_new_file_is_private_and_redirects_only_swf(stub, home):
    output = printed("configure", "--endpoint", f"{stub.url.upper()}/")

    config = home / ".aws" / "config"
    assert config.read_text() == written(stub.url)
    assert config.stat().st_mode & 0o777 == 0o600
    assert "aws --profile swflet swf list-domains" in output
    session = boto3.Session(profile_name="swflet")
    assert session.client("swf").meta.endpoint_url == stub.url
    assert session.client("sts").meta.endpoint_url != stub.url


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("before", [OTHERS, OTHERS.rstrip(), OTHERS + "\n"], ids=["usual", "unended", "spaced"])
def test_the_rest_is_kept_and_a_second_run_changes_nothing(stub, config, before, newline):
    config.write_text(before, newline=newline)

    for _ in range(2):
        configure_profile(stub.url)
        assert config.read_bytes().decode() == f"{OTHERS}\n{written(stub.url)}".replace("\n", newline)


def test_an_earlier_profile_is_updated_where_it_stands(stub, config):
    layout = (
        '[profile "swflet"] # ours\n  output = text\n  region = {}\n  # why\n  credential_process = {}\n'
        "  services = mine\n\n# next\n[services mine]\nswf =\n  endpoint_url = {}\ns3 =\n  endpoint_url = kept\n"
    )
    config.write_text(layout.format("us-east-1", "swflet credentials --endpoint old", "old") + OTHERS)

    configure_profile(stub.url)

    assert config.read_text() == layout.format("eu-west-1", process(stub.url), stub.url) + OTHERS


@pytest.mark.parametrize("own", ["", "s3 =\n  max_queue_size = 5\n"])
def test_a_profile_without_credentials_is_completed(stub, config, own):
    config.write_text(f"[profile swflet]\n{own}" + ("" if own else "  ") + "[profile next]\n  output = json\n")

    configure_profile(stub.url)

    profiles = load_config(config)["profiles"]
    assert profiles["next"] == {"output": "json"}
    assert profiles["swflet"] == {
        "region": "eu-west-1",
        "services": "swflet",
        "credential_process": process(stub.url),
    } | ({"s3": {"max_queue_size": "5"}} if own else {})


def test_a_link_stays_a_link_and_permissions_are_kept(stub, tmp_path):
    target, link = tmp_path / "dotfile", tmp_path / "link"
    target.write_text(OTHERS)
    target.chmod(0o640)
    link.symlink_to(target)

    printed("configure", "--endpoint", stub.url, AWS_CONFIG_FILE=str(link))

    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640
    assert target.read_text() == f"{OTHERS}\n{written(stub.url)}"


def test_a_special_file_is_not_replaced(stub, config):
    os.mkfifo(config)

    assert "not a writable file" in refusal("configure", "--endpoint", stub.url)
    assert config.is_fifo()


def test_the_command_survives_a_shell_and_botocores_splitting(stub, config, tmp_path, monkeypatch):
    python = tmp_path / "it's $MY #1 python"
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    config.write_text('[profile "my work"]\n')

    configure_profile(stub.url, source="my work")

    command = load_config(config)["profiles"]["swflet"]["credential_process"]
    arguments = ["-P", "-m", "swflet", "credentials", "--endpoint", stub.url, "--profile", "my work"]
    assert shlex.split(command) == [str(python), *arguments]
    assert subprocess.check_output(command, shell=True, text=True).splitlines() == arguments
    assert " #" not in command


@pytest.mark.parametrize(
    ("before", "options", "reason"),
    [
        (f"[profile swflet]\n{key_options('ann')}", {}, "other credentials"),
        ("[profile swflet]\nrole_arn = a\n", {}, "other credentials"),
        ("[profile swflet]\nsso_session = a\n", {}, "other credentials"),
        ("[default]\ncredential_process = vault\n", {"name": "default"}, "other credentials"),
        ("[profile other]\nservices = swflet\n", {}, "other also uses"),
        ("[profile swflet]\nservices = mine # note\n", {}, "not a plain name"),
        ("", {"name": "a]\n[b"}, "cannot name a profile"),
        ("", {"source": "typo"}, "no profile named 'typo'"),
        ("[profile swflet]\n", {"source": "swflet"}, "would get its keys from swflet"),
        ("[default]\nhush\n", {}, "Line 2 of .* is not a"),
        ("key = hush\n", {}, "Line 1 of .* is not a"),
        ("[default]\n\n[default]\n", {}, "Line 3 of .* repeats"),
        ("\N{BYTE ORDER MARK}[default]\n", {}, "byte order mark"),
    ],
)
def test_a_refusal_leaves_the_file_alone(stub, config, before, options, reason):
    config.write_text(before)

    with pytest.raises(AccessError, match=reason) as error:
        configure_profile(stub.url, **options)

    assert "hush" not in str(error.value)
    assert config.read_text() == before


def test_keys_in_the_credentials_file_count_as_other_credentials(stub, config):
    config.with_name("credentials").write_text(f"[swflet]\n{key_options('ann')}")

    assert "other credentials" in refusal("configure", "--endpoint", stub.url)
    assert not config.exists()


def test_configuring_again_forgets_cached_keys(stub):
    printed("configure", "--endpoint", stub.url)
    printed("credentials", "--endpoint", stub.url)

    printed("configure", "--endpoint", stub.url)

    assert "SWFL-2-test" in printed("credentials", "--endpoint", stub.url)
