import zipfile

from tests.infra.bundle.payloads import megabyte_of_markers
from tests.support.decisions import invoke, start_timer


def test_the_zip_has_nothing_of_the_emulator(built_package):
    with zipfile.ZipFile(built_package.bundle) as archive:
        top_level = {name.partition("/")[0] for name in archive.namelist()}
    assert {"app.py", "chalicelib", "pynamodb"} <= top_level
    assert not top_level & {"moto", "emulator", "swflet", "infra", "tests"}


def test_every_function_fits_its_memory_with_the_largest_requests_and_pages(stack, swf):
    run, rounds = swf.start(lambdaRole=stack.lambda_role), 8
    for _ in range(rounds):
        swf.respond(run.take(maximumPageSize=1), *megabyte_of_markers())
        run.signal()
    run.decide(invoke("echo"), start_timer(0))
    run.wait_for("LambdaFunctionCompleted")
    run.wait_for("TimerFired")
    stack.advance(0)
    details = [attributes["details"] for kind, attributes in run.events() if kind == "MarkerRecorded"]
    assert details == [marker["recordMarkerDecisionAttributes"]["details"] for marker in megabyte_of_markers()] * rounds
    for function in stack.functions.values():
        assert 0 < function.peak_megabytes() < function.properties["MemorySize"], function.name
