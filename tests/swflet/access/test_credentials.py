import json
import re
import shlex
import sys
import time
from datetime import datetime

import pytest

from tests.swflet.access.harness import key_options, printed, refusal, swflet_command


@pytest.fixture
def key_id(stub):
    def run(*options, **environment):
        return json.loads(printed("credentials", "--endpoint", stub.url, *options, **environment))["AccessKeyId"]

    return run


@pytest.fixture
def cache(home):
    return home / ".cache" / "swflet" / "credentials"


def test_prints_what_a_credential_process_must(stub):
    output = json.loads(printed("credentials", "--endpoint", stub.url))

    assert datetime.fromisoformat(output.pop("Expiration")).timestamp() == pytest.approx(time.time() + 3600, abs=60)
    assert output == {
        "Version": 1,
        "AccessKeyId": "SWFL-1-test",
        "SecretAccessKey": "issued-secret",
        "SessionToken": "issued-token",
    }


def test_the_secret_key_is_neither_sent_nor_stored(stub, key_id, cache):
    key_id(AWS_SECRET_ACCESS_KEY="source-secret")

    (proof,), (file,) = stub.proofs, cache.iterdir()
    assert set(proof) == {"audience", "accessKeyId", "date", "signature"}
    assert proof["audience"] == f"127.0.0.1:{stub.server_port}"
    assert "source-secret" not in f"{proof}{file}{file.read_text()}"


def test_the_cache_is_private_even_if_its_folder_was_not(key_id, cache):
    cache.mkdir(parents=True)
    cache.chmod(0o755)

    key_id()

    assert [path.stat().st_mode & 0o777 for path in (cache, *cache.iterdir())] == [0o700, 0o600]


def test_a_cache_hit_needs_neither_the_deployment_nor_botocore(stub, key_id):
    first = key_id()
    stub.requests.clear()

    result = swflet_command("credentials", "--endpoint", stub.url, PYTHONPROFILEIMPORTTIME="1")

    assert json.loads(result.stdout)["AccessKeyId"] == first
    assert stub.requests == []
    assert "click" in result.stderr
    assert not re.search("boto|chalice|moto", result.stderr)


def test_keys_are_renewed_before_botocore_would_ask_again(stub, key_id):
    stub.lifetime = 16 * 60

    assert [key_id(), key_id()] == ["SWFL-1-test", "SWFL-2-test"]


def test_refresh_discards_the_endpoints_keys_for_every_identity(key_id):
    assert [key_id(), key_id(AWS_ACCESS_KEY_ID="bob")] == ["SWFL-1-test", "SWFL-2-bob"]

    assert [key_id("--refresh"), key_id(), key_id(AWS_ACCESS_KEY_ID="bob")] == ["SWFL-3-test"] * 2 + ["SWFL-4-bob"]


def test_each_endpoint_has_keys_of_its_own(stub, key_id):
    key_id()

    assert "SWFL-2-test" in printed("credentials", "--endpoint", f"http://localhost:{stub.server_port}")


def test_another_profile_or_an_edited_one_never_gets_the_earlier_keys(key_id, config):
    config.write_text(f"[profile a]\n{key_options('ann')}[profile b]\n{key_options('bob')}")
    assert [key_id("--profile", "a"), key_id("--profile", "b")] == ["SWFL-1-ann", "SWFL-2-bob"]

    config.with_name("credentials").write_text(f"[a]\n{key_options('cat')}")

    assert key_id("--profile", "a") == "SWFL-3-cat"


def test_a_source_that_changes_identity_unseen_is_asked_every_time(key_id, config, tmp_path):
    vault = tmp_path / "vault.json"
    config.write_text(f"[profile vault]\ncredential_process = cat {shlex.quote(str(vault))}\n")

    def signed_in_as(name):
        vault.write_text(json.dumps({"Version": 1, "AccessKeyId": name, "SecretAccessKey": "dummy"}))
        return key_id("--profile", "vault")

    assert [signed_in_as(name) for name in ("ann", "bob", "ann")] == ["SWFL-1-ann", "SWFL-2-bob", "SWFL-1-ann"]


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"accessKeyId": "\xff"}'])
def test_a_damaged_cache_is_replaced(key_id, cache, damage):
    key_id()
    (file,) = cache.iterdir()
    file.write_bytes(damage)

    assert [key_id(), key_id()] == ["SWFL-2-test"] * 2


def test_a_cache_that_cannot_be_written_is_done_without(key_id, home):
    (home / ".cache").write_text("not a folder")

    assert [key_id(), key_id("--refresh")] == ["SWFL-1-test", "SWFL-2-test"]


@pytest.mark.usefixtures("no_environment_keys")
class TestSourceProfile:
    def test_aws_profile_names_it(self, key_id, config):
        config.write_text(f"[default]\n{key_options('ann')}[profile work]\n{key_options('bob')}")

        assert key_id(AWS_PROFILE="work") == "SWFL-1-bob"

    def test_is_the_default_when_aws_profile_names_swflets_own(self, stub, key_id, config):
        config.write_text(f"[default]\n{key_options('ann')}")
        printed("configure", "--endpoint", stub.url)

        assert key_id(AWS_PROFILE="swflet") == "SWFL-1-ann"

    def test_is_missing_when_the_default_is_swflets_own(self, stub):
        printed("configure", "--endpoint", stub.url, "--name", "default")

        assert "No AWS credentials were found" in refusal("credentials", "--endpoint", stub.url)

    def test_cannot_be_swflets_own(self, stub):
        printed("configure", "--endpoint", stub.url)

        assert "gets its keys from swflet" in refusal("credentials", "--endpoint", stub.url, "--profile", "swflet")

    def test_cannot_lead_back_through_another_program(self, stub, config, tmp_path):
        script = tmp_path / "keys.sh"
        script.write_text(shlex.join([sys.executable, "-m", "swflet", "credentials", "--endpoint", stub.url]))
        config.write_text(f"[default]\ncredential_process = sh {shlex.quote(str(script))}\n")

        assert "leads back" in refusal("credentials", "--endpoint", stub.url)

    def test_must_exist(self, stub):
        assert "(typo) could not be found" in refusal("credentials", "--endpoint", stub.url, "--profile", "typo")


def test_passing_faults_are_retried(stub, key_id):
    stub.faults = [(503, "busy", {}), (429, "slow down", {}), (400, {"__type": "a#ThrottlingException"}, {})]

    assert key_id() == "SWFL-4-test"


def test_a_refusal_is_shown_at_once_without_the_session_token(stub):
    stub.faults = [(400, {"__type": "a#AccessDeniedException", "message": "Not listed: hush-hush"}, {})]

    message = refusal("credentials", "--endpoint", stub.url, AWS_SESSION_TOKEN="hush-hush")

    assert message == f"Error: {stub.url} answered AccessDeniedException: Not listed: <session token>\n"
    assert len(stub.proofs) == 1


def test_a_redirect_is_not_followed(stub):
    stub.faults = [(307, "", {"Location": f"{stub.url}/elsewhere"})]

    assert "HTTP 307" in refusal("credentials", "--endpoint", stub.url)
    assert len(stub.proofs) == 1


@pytest.mark.parametrize("region", ["", "us-east-1.invalid/", "us-east-1\ncredential_process = true", None])
@pytest.mark.parametrize("command", ["credentials", "configure"])
def test_a_region_that_is_not_one_is_refused(stub, home, command, region):
    stub.region = region

    assert "not swflet's answer" in refusal(command, "--endpoint", stub.url)
    assert stub.proofs == []
    assert not (home / ".aws").exists()


@pytest.mark.parametrize("form", ["{}", "ftp://{}", "http://{}/path", "http://me:hush@{}", "http://{}?a=b"])
def test_a_malformed_endpoint_is_refused(stub, form):
    message = refusal("credentials", "--endpoint", form.format(f"127.0.0.1:{stub.server_port}"))

    assert "must look like https://HOST" in message
    assert "hush" not in message
