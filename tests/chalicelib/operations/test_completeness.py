"""The other tests in this folder, between them, make the service produce all that its model names."""

import pytest

from tests.support.model_coverage import modelled

# The service has no rate limits, and Lambda is available wherever it runs.
NEVER_PRODUCED = ("_RATE_EXCEEDED", "LAMBDA_SERVICE_NOT_AVAILABLE_IN_REGION")


@pytest.mark.parametrize("part", ["operations", "decisions", "events", "cause", "timeoutType"])
def test_some_test_produced_each_of_the_models(part, client, model_coverage):
    names = modelled(client.meta.service_model)[part]
    wanted = {name for name in names if not name.endswith(NEVER_PRODUCED)}
    assert wanted
    assert sorted(wanted - model_coverage.seen[part]) == []
    assert sorted(model_coverage.seen[part] - names) == []
