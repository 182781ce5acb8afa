"""Names of any script and length keep their identity and their order."""

from itertools import count

from hypothesis import given, strategies as st

CHARACTERS = st.characters(codec="utf-8", min_codepoint=2)
NAMES = st.one_of(st.text("ab é😀", min_size=1, max_size=4), st.text(CHARACTERS, min_size=1, max_size=140))
VERSIONS = st.one_of(st.text(CHARACTERS, min_size=1, max_size=64), st.just("\U0010ffff" * 64))
domains = (f"domain-{number}" for number in count())


@given(st.sets(st.tuples(NAMES, VERSIONS), min_size=1, max_size=6), st.integers(1, 3), st.booleans())
def test_types_list_by_name_and_then_version(rig, types, page_size, reverse):
    api, domain = rig.background, next(domains)
    api("RegisterDomain", name=domain, workflowExecutionRetentionPeriodInDays="1")
    for name, version in types:
        api("RegisterActivityType", domain=domain, name=name, version=version)

    def listed(**filters):
        request = {"domain": domain, "registrationStatus": "REGISTERED", "maximumPageSize": page_size, **filters}
        page = {"nextPageToken": ""}
        while "nextPageToken" in page:
            page = api("ListActivityTypes", **request, reverseOrder=reverse, nextPageToken=page["nextPageToken"])
            yield from (tuple(info["activityType"].values()) for info in page["typeInfos"])

    expected = sorted(types, reverse=reverse)
    assert list(listed()) == expected
    assert list(listed(name=expected[0][0])) == [pair for pair in expected if pair[0] == expected[0][0]]
