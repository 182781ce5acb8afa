"""The emulator's table answers random requests exactly as a reference DynamoDB does."""

import random

import pytest
from pynamodb.exceptions import VerboseClientError

from chalicelib.store.models import BY_FACET, PRIMARY, Listing
from chalicelib.store.table import ABSENT, Check, Delete, Put, Span, Table

WORDS = ["a", "ab", "b", "z", "é", "\uffff", "😀"]


def random_listing(rng):
    pk, sk = rng.choice("pq"), rng.choice(WORDS)
    unique = f"{rng.choice(WORDS)}{pk}{sk}"  # DynamoDB leaves the order of equal index keys open
    item = Listing(pk, sk, info=rng.randbytes(3), changed=rng.randrange(12), started=unique)
    item.facet0, item.closed = rng.choice(["x", "y", None]), rng.choice([unique, None])
    return item


def random_condition(rng):
    return rng.choice(
        [
            ABSENT,
            ABSENT | (Listing.changed < rng.randrange(12)),
            Listing.changed.is_in(rng.randrange(6), rng.randrange(6, 12)),
            Listing.closed.does_not_exist() & (Listing.changed >= rng.randrange(12)),
        ]
    )


def random_span(rng):
    index = rng.choice([PRIMARY, BY_FACET[0, "started"], BY_FACET[0, "closed"]])
    where = rng.choice([None, Listing.changed > rng.randrange(12)])
    return Span(rng.choice("pq" if index is PRIMARY else "xy"), *sorted(rng.sample(WORDS, 2)), index, where)


def random_request(rng):
    item, other, condition, span = random_listing(rng), random_listing(rng), random_condition(rng), random_span(rng)
    second = rng.choice([Check, Delete])("q" if item.pk == "p" else "p", other.sk, random_condition(rng))
    options = {"descending": rng.random() < 0.5, "expect": rng.randint(1, 3)}
    return rng.choice(
        [
            lambda table: table.put(item),
            lambda table: table.put(item, condition),
            lambda table: table.delete(item.pk, item.sk, condition),
            lambda table: table.transact([Put(item, condition), second]),
            lambda table: (found := table.get(Listing, item.pk, item.sk)) and found.serialize(),
            lambda table: [found.serialize() for found in table.query(Listing, span, **options)],
            lambda table: table.count(span, options["expect"]),
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_requests_get_the_same_answers(emulated, reference, table_name, seed):
    rng, ours, theirs = random.Random(seed), Table(emulated, table_name), Table(reference, table_name)
    for step in range(300):
        request = random_request(rng)
        assert request(ours) == request(theirs), f"step {step}"


@pytest.mark.parametrize(("sk", "size"), [("key", 410_000), ("k" * 1_025, 1)], ids=["item", "key"])
def test_what_is_too_large_is_refused_by_both(emulated, reference, table_name, sk, size):
    for connection in (emulated, reference):
        with pytest.raises(VerboseClientError, match="ValidationException"):
            Table(connection, table_name).put(Listing("p", sk, info=bytes(size), changed=1, started="s"))
