"""Listings of open and closed runs.

A run is filed under one facet for each filter that finds it, so that a page costs the same however rare the match.
The facets name the run's state, so rewriting a listing moves it from open to closed in one write.
"""

from collections.abc import Iterator, Mapping

from chalicelib.engine.run import Domain, Run
from chalicelib.engine.views import execution_info
from chalicelib.protocol import Json
from chalicelib.protocol.wire import encode
from chalicelib.store.keys import HIGHEST, digest, log_key, sortable
from chalicelib.store.models import BY_FACET, FACETS_PER_LISTING, Listing
from chalicelib.store.table import ABSENT, Span, Table

ALL_TIMES = range(10**17 - 1)
# A run's first listing holds the first four facets. Each tag has a listing of its own.
_EVERY, _TYPE_NAME, _TYPE, _STATUS, _TAG = range(5)


class Visibility:
    """Writes runs' listings, and says where to find them."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def save(self, run: Run) -> None:
        """Writes the run's listings, unless later ones are there."""
        for listing in _listings(run):
            self._table.put(listing, ABSENT | (Listing.changed < run.listing_changed))

    def remove(self, run: Run) -> None:
        for listing in _listings(run):
            self._table.delete(listing.pk, listing.sk)

    def find(self, domain: Domain, request: Json, order: str, times: range, unexpired_at: int | None) -> Span:
        """Returns the span of listings that match a request's filter: with `unexpired_at` the closed, else the open."""
        low, high = sortable(times.start), sortable(times.stop)
        if "executionFilter" in request:
            partition = _partition(log_key(domain, request["executionFilter"]["workflowId"]), 0)
            return self._runs_of_one_id(partition, order, low, high, unexpired_at)
        slot, value = _facet_for(request)
        where = None if unexpired_at is None else Listing.expires_at > unexpired_at
        facet = digest(domain, unexpired_at is None, slot, value)
        return Span(facet, low, high, BY_FACET[slot % FACETS_PER_LISTING, order], where)

    def _runs_of_one_id(self, partition: str, order: str, low: str, high: str, unexpired_at: int | None) -> Span:
        """Returns the span of one workflow id's listings.

        Its runs follow one another: only the last can be open, and they close in the order that they started.
        """
        if unexpired_at is None:
            last = self._table.first(Listing, Span(partition), descending=True)
            return Span(partition, max(low, last.sk if last else HIGHEST), high, where=Listing.closed.does_not_exist())
        where = Listing.expires_at > unexpired_at
        if order == "started":
            return Span(partition, low, high, where=where)
        straddling = self._table.first(Listing, Span(partition, high=low), descending=True)
        return Span(
            partition, straddling.sk if straddling else low, high, where=where & Listing.closed.between(low, high)
        )


def _facet_for(request: Json) -> tuple[int, object]:
    if wanted := request.get("typeFilter"):
        return (_TYPE, (wanted["name"], wanted["version"])) if "version" in wanted else (_TYPE_NAME, wanted["name"])
    if wanted := request.get("closeStatusFilter"):
        return _STATUS, wanted["status"]
    if wanted := request.get("tagFilter"):
        return _TAG, wanted["tag"]
    return _EVERY, None


def _partition(log_key: str, number: int) -> str:
    return f"listing{number}#{log_key}"


def _listings(run: Run) -> Iterator[Listing]:
    workflow_type = run.settings["workflowType"]
    facets: dict[int, object] = {
        _EVERY: None,
        _TYPE_NAME: workflow_type["name"],
        _TYPE: (workflow_type["name"], workflow_type["version"]),
    }
    if not run.is_open:
        facets[_STATUS] = run.close_status
    groups: list[Mapping[int, object]] = [
        facets,
        *({_TAG: tag} for tag in dict.fromkeys(run.settings.get("tagList", ()))),
    ]
    # Runs of one id that start in the same microsecond still sort in order.
    unique = f"{run.ordinal:013d}{digest(run.run_id)[:12]}"
    key, started, info = log_key(run.domain, run.workflow_id), sortable(run.started_at) + unique, execution_info(run)
    for number, group in enumerate(groups):
        listing = Listing(_partition(key, number), started, started=started, changed=run.listing_changed)
        listing.info = encode(info)
        if not run.is_open:
            listing.closed = sortable(run.updated_at) + unique
            listing.expires_at = run.expires_at if run.retention_days else 0
        # Without retention the listing stays, in no index, only to keep a late write from bringing the run back.
        if run.is_open or run.retention_days:
            for slot, value in group.items():
                setattr(listing, f"facet{slot % FACETS_PER_LISTING}", digest(run.domain, run.is_open, slot, value))
        yield listing
