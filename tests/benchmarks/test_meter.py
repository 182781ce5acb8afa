"""The meter, against the worked examples of DynamoDB's Developer Guide: those on capacity units for reads, writes,
global secondary indexes and transactions, and its rules for item sizes."""

import pytest
from pynamodb.exceptions import VerboseClientError

from benchmarks.meter import Meter, item_bytes
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable

KB = 1_024
INDEX = table_schema()["GlobalSecondaryIndexes"][0]
INDEX_PARTITION, INDEX_ORDER = (key["AttributeName"] for key in INDEX["KeySchema"])
ABSENT = {"ConditionExpression": "attribute_not_exists (#0)", "ExpressionAttributeNames": {"#0": "pk"}}
PRESENT = ABSENT | {"ConditionExpression": "attribute_exists (#0)"}


@pytest.fixture
def meter():
    table = MotoTable("table", table_schema(), lambda pk, sk, attributes: None)
    yield Meter(table)
    table.close()


def key(number=0):
    return {"pk": {"S": "p"}, "sk": {"S": f"{number:04d}"}}


def item(size, number=0, indexed_as=None):
    attributes = key(number) | ({INDEX_PARTITION: {"S": "p"}, INDEX_ORDER: {"S": indexed_as}} if indexed_as else {})
    used = sum(len(name) + len(value["S"]) for name, value in attributes.items())
    return attributes | {"x": {"B": bytes(round(size) - used - 1)}}


def cost(meter, operation, **request):
    meter.take()
    meter.dispatch(operation, {"TableName": "table", **request})
    return meter.take()


def put(meter, stored, **request):
    return cost(meter, "PutItem", Item=stored, **request)


def query(meter, partition="pk", order="sk", **request):
    names = {"#partition": partition, "#order": order} | request.pop("ExpressionAttributeNames", {})
    return cost(
        meter,
        "Query",
        KeyConditionExpression="#partition = :partition AND #order BETWEEN :low AND :high",
        ExpressionAttributeNames=names,
        ExpressionAttributeValues={":partition": {"S": "p"}, ":low": {"S": "0"}, ":high": {"S": "z"}},
        Limit=10_000,
        **request,
    )


@pytest.mark.parametrize(
    ("value", "size"),
    [({"S": "é字"}, 5), ({"B": b"abc"}, 3), ({"BOOL": True}, 1), ({"N": "12345"}, 4), ({"N": "1200000"}, 2)],
)
def test_an_attribute_is_as_large_as_its_name_and_its_value(value, size):
    assert item_bytes({"name": value}) == 4 + size


@pytest.mark.parametrize(("size", "units"), [(None, 1), (3.5 * KB, 1), (4 * KB, 1), (8 * KB, 2), (10 * KB, 3)])
def test_a_read_is_rounded_up_to_4_kb_and_halved_if_eventually_consistent(meter, size, units):
    if size:
        put(meter, item(size))
    assert cost(meter, "GetItem", Key=key(), ConsistentRead=True).reads == units
    assert cost(meter, "GetItem", Key=key()).reads == units / 2


@pytest.mark.parametrize(("count", "size", "units"), [(10, 4.08 * KB, 11), (1_500, 64, 24), (20, 4_096, 20), (0, 0, 1)])
def test_a_query_is_rounded_once_whatever_it_gives_back(meter, count, size, units):
    for number in range(count):
        put(meter, item(size, number))
    nothing = {"FilterExpression": "attribute_not_exists (#0)", "ExpressionAttributeNames": {"#0": "x"}}
    for request in ({}, {"Select": "COUNT"}, nothing):
        usage = query(meter, ConsistentRead=True, **request)
        assert (usage.requests, usage.bytes_read, usage.reads) == (1, count * round(size), units)
    assert query(meter).reads == units / 2


def test_a_query_of_an_index(meter):
    for number in range(8):
        put(meter, item(2_000, number, indexed_as="a"))
    assert query(meter, INDEX_PARTITION, INDEX_ORDER, IndexName=INDEX["IndexName"]).reads == 2


@pytest.mark.parametrize(("size", "units"), [(500, 1), (KB, 1), (1.6 * KB, 2), (3.5 * KB, 4)])
def test_a_write_is_rounded_up_to_1_kb_and_a_replacement_costs_the_larger(meter, size, units):
    assert put(meter, item(size)).writes == units
    assert put(meter, item(100)).writes == units
    put(meter, item(size))
    assert cost(meter, "DeleteItem", Key=key()).writes == units


def failed_put(meter, stored, condition):
    with pytest.raises(VerboseClientError):
        put(meter, stored, **condition)
    return meter.take().writes


@pytest.mark.parametrize(("old", "new", "units"), [(KB, KB, 1), (KB, 2 * KB, 2), (300 * KB, 310 * KB, 310)])
def test_a_failed_condition_is_charged_but_not_for_the_index(meter, old, new, units):
    put(meter, item(old))
    assert failed_put(meter, item(new, indexed_as="a"), ABSENT) == units


def test_a_failed_condition_on_a_small_item_that_is_absent_costs_one_unit(meter):
    assert failed_put(meter, item(500), PRESENT) == 1


@pytest.mark.parametrize(
    ("before", "after", "index_units"), [(None, "a", 1), ("a", "b", 2), ("a", None, 1), (None, None, 0), ("a", "a", 1)]
)
def test_an_index_is_charged_for_each_entry_that_changes(meter, before, after, index_units):
    put(meter, item(400, indexed_as=before))
    assert put(meter, item(500, indexed_as=after)).writes == 1 + index_units


def test_a_transaction_of_three_500_byte_items_costs_six_units(meter):
    puts = [{"Put": {"TableName": "table", "Item": item(500, number)}} for number in range(3)]
    assert cost(meter, "TransactWriteItems", TransactItems=puts).writes == 6
