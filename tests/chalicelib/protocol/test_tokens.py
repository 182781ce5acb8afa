"""A token reads back as it was issued, and in no other way."""

import zlib
from base64 import b64encode

import pytest
from hypothesis import given, strategies as st

from chalicelib.operations.call import TaskToken
from chalicelib.protocol import tokens
from chalicelib.protocol.faults import ValidationException

CONTENTS = st.builds(TaskToken, st.text(), st.text(), st.integers(0, 25_000))
SECRETS = st.binary(min_size=16, max_size=16)


@given(CONTENTS, SECRETS)
def test_round_trip(content, secret):
    assert tokens.parse(tokens.issue(content, secret), TaskToken).verify(secret) == content


@given(CONTENTS, SECRETS, st.data())
def test_any_changed_character_is_noticed_without_the_secret(content, secret, data):
    text = tokens.issue(content, secret)
    at = data.draw(st.integers(0, len(text) - 1))
    other = data.draw(st.one_of(st.sampled_from("AQgw+/="), st.characters()).filter(lambda c: c != text[at]))
    with pytest.raises(ValidationException, match="Invalid token"):
        tokens.parse(text[:at] + other + text[at + 1 :], TaskToken)


@given(CONTENTS, st.lists(SECRETS, min_size=2, max_size=2, unique=True))
def test_another_secret_does_not_sign(content, secrets):
    with pytest.raises(ValidationException, match="Invalid token"):
        tokens.parse(tokens.issue(content, secrets[0]), TaskToken).verify(secrets[1])


@given(st.binary())
def test_noise_with_a_right_checksum_is_invalid(noise):
    with pytest.raises(ValidationException, match="Invalid token"):
        tokens.parse(b64encode(noise + zlib.crc32(noise).to_bytes(4)).decode(), TaskToken).verify(b"secret")
