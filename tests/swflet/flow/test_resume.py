"""A resume or a rewind repeats no step that succeeded unless told to, and keeps each call's idempotency key."""

import asyncio
from collections import Counter, defaultdict
from contextlib import AsyncExitStack

import pytest

import swflet
from tests.swflet.flow.live import ONCE

approval = swflet.Signal("approval")


class Shop:
    """Makes activities that note their keys, and fail while their names are in `broken`."""

    def __init__(self, workflows, *, local=False):
        self.workflows, self.local = workflows, local
        self.keys, self.broken, self.done, self.steps = defaultdict(list), set(), [], {}

    def __getattr__(self, name):
        def function(value: str = "") -> str:
            self.keys[name + value].append(swflet.current_activity().key)
            if {name, name + value} & self.broken:
                raise OSError(f"{name} is broken")
            self.done.append(name + value)
            return f"{name}{len(self.keys[name + value])}"

        return self.steps.setdefault(name, swflet.activity(name=name, retry=ONCE, local=self.local)(function))

    def failed_run(self, *workflows, broken, names="charge refund ship book notify pay"):
        self.workflows.serve(*workflows, *(getattr(self, name) for name in names.split()))
        self.broken = set(broken.split())
        run = failing(self.workflows.start(workflows[0]))
        self.workflows.settle()
        self.broken = set()
        return run

    def key_counts(self):
        return {name: (len(keys), len(set(keys))) for name, keys in self.keys.items()}


def failing(run):
    with pytest.raises(swflet.WorkflowFailed):
        run.result()
    return run


@pytest.fixture(params=["dispatched", "local"])
def shop(request, workflows):
    return Shop(workflows, local=request.param == "local")


def saga(shop):
    @swflet.workflow
    async def flow() -> list[str]:
        async with AsyncExitStack() as undo:
            results = [await shop.notify(), await shop.charge()]
            undo.push_async_callback(shop.refund)
            results += [await shop.book(), await shop.ship()]
            undo.pop_all()
        return results

    return flow


def test_the_failed_step_gets_fresh_retries_under_its_old_key_and_nothing_else_runs(shop):
    @swflet.workflow
    async def flow() -> list[str]:
        stamp = f"{swflet.now().timestamp()} {swflet.uuid4()} {swflet.info().run_id}"
        return [await shop.charge(stamp), await shop.ship.options(retry=swflet.Retry(attempts=2))()]

    first = shop.failed_run(flow, broken="ship")
    shop.broken = {"ship"}
    second = failing(first.resume(reason="try again"))
    shop.broken = set()
    third = second.resume()

    assert third.result() == ["charge1", "ship5"]
    assert list(shop.key_counts().values()) == [(1, 1), (5, 1)]
    described = second.describe()
    assert (described["rewoundFrom"], described["rewoundTo"]) == (first.run_id, [third.run_id])
    assert described["actions"][0]["reason"] == "try again"


def test_clean_up_blocks_a_plain_resume_and_is_a_new_call_when_it_runs_again(shop):
    run = shop.failed_run(saga(shop), broken="ship")
    with pytest.raises(swflet.RewindRefused, match=r"after the cut: refund \(succeeded") as refusal:
        run.resume()
    assert [step.name for step in refusal.value.preview.blocking] == ["refund"]
    assert run.preview(cleanup="refund").cautions == [
        "Nothing is redone, so the run goes on as if refund had undone nothing."
    ]
    preview = run.preview(redo=[shop.charge], cleanup="refund")
    groups = [[step.name for step in group] for group in (preview.kept, preview.again, preview.anew)]
    assert (groups, preview.obstacles) == ([["notify", "book"], ["ship"], ["charge", "refund"]], [])

    shop.broken = {"ship"}
    run = failing(run.resume(redo=[shop.charge], cleanup=["refund"]))
    shop.broken = set()
    assert run.resume(redo=["charge"], cleanup=["refund"]).result() == ["notify1", "charge3", "book1", "ship3"]
    assert shop.key_counts() == {"notify": (1, 1), "charge": (3, 3), "book": (1, 1), "ship": (3, 1), "refund": (2, 2)}


def test_clean_up_that_itself_failed_blocks_too(shop):
    run = shop.failed_run(saga(shop), broken="ship refund")
    with pytest.raises(swflet.RewindRefused, match=r"refund \(failed"):
        run.resume()
    assert run.resume(cleanup=["refund"]).result() == ["notify1", "charge1", "book1", "ship2"]


def test_a_refund_without_an_exception_is_not_kept_by_accident(shop):
    @swflet.workflow
    async def flow() -> None:
        await shop.charge()
        if await shop.book() == "book1":
            await shop.refund()
            raise swflet.Failure("sold out")

    run = shop.failed_run(flow, broken="")
    with pytest.raises(swflet.RewindRefused, match="refund"):
        run.resume(redo=["charge", "book"])
    run.resume(redo=["charge", "book"], cleanup=["refund"]).result()
    assert shop.done == ["charge", "book", "refund", "charge", "book"]


@pytest.mark.parametrize("broken", ["ship", "ship pay"])
def test_another_branchs_step_after_the_cut_is_kept_by_name(shop, broken):
    @swflet.workflow
    async def flow() -> list[str]:
        async def later():
            await asyncio.sleep(5)
            return await shop.pay()

        paying = asyncio.create_task(later())
        try:
            return [await shop.ship(), await paying]
        finally:
            await asyncio.wait([paying])

    run = shop.failed_run(flow, broken=broken)
    with pytest.raises(swflet.RewindRefused, match="pay"):
        run.resume()
    runs = 2 if "pay" in broken else 1
    assert run.resume(keep=["pay"]).result() == ["ship2", f"pay{runs}"]
    assert shop.key_counts() == {"ship": (2, 1), "pay": (runs, 1)}


def test_a_kept_step_whose_input_has_changed_sticks_the_run_until_it_is_named(shop):
    @swflet.workflow
    async def flow() -> str:
        await shop.book(await shop.charge())
        return await shop.ship()

    run = shop.failed_run(flow, broken="ship").resume(redo=["charge"])
    with pytest.raises(swflet.WorkflowBug, match=r"book is called with the input .charge2"):
        run.result()
    run.terminate()
    assert run.resume(allow_new=["book"]).result() == "ship2"
    assert shop.done == ["charge", "bookcharge1", "charge", "bookcharge2", "ship"]


@pytest.mark.parametrize("remedy", ["allow_new", "compare_input"])
def test_neither_way_past_an_unknown_input_repeats_a_kept_step(shop, remedy):
    is_mended = False

    @swflet.workflow
    async def flow() -> None:
        errors, charge = [], shop.charge.options(compare_input=remedy != "compare_input")
        for who in "ab":
            try:
                await shop.notify(who)
                await charge(who.upper() if is_mended and remedy == "compare_input" else who)
            except swflet.ActivityFailed as error:
                errors.append(error)
        if errors:
            raise errors[0]

    run, is_mended = shop.failed_run(flow, broken="notifya" if remedy == "allow_new" else "notifyb"), remedy
    if remedy == "allow_new":
        run.resume(keep=["notify", "charge"], allow_new=["charge"]).result()
    else:
        run.resume(redo=["notify"], keep=["charge"]).result()
    assert sorted(name.lower() for name in shop.done if name.startswith("charge")) == ["chargea", "chargeb"]


def test_kept_results_of_equal_calls_stay_in_their_order_over_several_resumes(workflows):
    shop = Shop(workflows)

    @swflet.workflow
    async def flow() -> list[str]:
        await shop.notify()
        receipts = await asyncio.gather(shop.charge(), shop.charge(), shop.charge())
        return [*receipts, await shop.ship()]

    run = shop.failed_run(flow, broken="ship")
    charges = [event["eventId"] for event in run.history() if "'name': 'charge'" in str(event)]
    first = run.resume(redo=["notify", charges[1]])
    before = first.result()
    bad = next(event["eventId"] for event in first.history() if "notify2" in str(event))
    assert first.rewind(bad, keep=["charge", "ship"]).result() == before
    assert before[1] == "charge4"


def test_steps_inside_children_and_fan_outs_are_not_repeated(workflows, monkeypatch):
    monkeypatch.setattr(swflet.flow.builtin.fan_out, "_MAX_IN_OWN_RUN", 4)
    monkeypatch.setattr(swflet.flow.builtin.fan_out, "_BATCH_SIZE", 3)
    shop = Shop(workflows)

    @swflet.workflow
    async def child() -> list[str]:
        return [await shop.charge(), *await swflet.fan_out(shop.pay, "abcdefghi")]

    @swflet.workflow
    async def parent() -> int:
        return len(await child())

    assert shop.failed_run(parent, child, broken="paye").resume().result() == 10
    assert {keys for _, keys in shop.key_counts().values()} == {1}
    assert Counter(shop.done)["charge"] == 1


def test_an_expired_approval_stays_expired(workflows):
    shop = Shop(workflows)

    @swflet.workflow
    async def flow() -> str:
        await shop.book()
        try:
            await asyncio.wait_for(approval.receive(), 60)
        except TimeoutError:
            await asyncio.sleep(60)
            return await shop.notify()
        return await shop.pay()

    workflows.serve(flow, shop.book, shop.notify, shop.pay)
    shop.broken, run = {"notify"}, workflows.start(flow)
    workflows.advance(90)
    run.signal(approval)
    failing(run)
    shop.broken = set()
    with pytest.raises(swflet.RewindRefused, match=r"'approval'.* would now count as on time"):
        run.resume(redo=["book"], keep=["notify"])
    assert run.resume(keep=["notify"]).result() == "notify2"


@pytest.mark.parametrize("ending", ["cancel", "terminate"])
def test_a_run_that_was_stopped_goes_on_where_it_was(workflows, ending):
    shop = Shop(workflows)

    @swflet.workflow
    async def flow() -> list[str]:
        return [await shop.charge(), await approval.receive() or await shop.ship()]

    workflows.serve(flow, shop.charge, shop.ship)
    run = workflows.start(flow)
    getattr(run, ending)()
    resumed = failing(run).resume()
    with pytest.raises(swflet.RewindRefused, match="has gone on already"):
        run.resume()
    resumed.signal(approval)
    assert resumed.result() == ["charge1", "ship1"]


def test_a_run_that_completed_with_a_bad_result_is_rewound_to_it(shop):
    shop.workflows.serve(flow := saga(shop), shop.notify, shop.charge, shop.refund, shop.book, shop.ship)
    run = shop.workflows.start(flow)
    run.result()
    with pytest.raises(swflet.RewindRefused, match="has completed"):
        run.resume()
    with pytest.raises(swflet.RewindRefused, match="no event 999"):
        run.rewind(999)
    bad = next(event["eventId"] for event in run.history() if "book1" in str(event))
    keep = ["ship", *(["notify", "charge"] if shop.local else [])]  # local ones share their decision
    with pytest.raises(swflet.RewindRefused, match="no step 'shp' to keep"):
        run.rewind(bad, keep=["shp"])
    run = run.rewind(bad, keep=keep)
    assert run.result() == ["notify1", "charge1", "book2", "ship1"]
    assert "ship (succeeded, in an earlier run)" in str(run.preview(1)).partition("Runs as a new call")[2]
    assert shop.key_counts()["book"] == (2, 2)


def test_whoever_waits_for_an_open_run_follows_its_rewind(workflows):
    shop = Shop(workflows)

    @swflet.workflow
    async def flow() -> str:
        return await shop.charge() + (await approval.receive() or "")

    workflows.serve(flow, shop.charge)
    run = workflows.start(flow)
    run.rewind(1)
    run.signal(approval)
    assert workflows.call(run.handle.result()) == "charge2"


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        (
            {"redo": ["chrage"]},
            swflet.RewindRefused,
            "no step 'chrage' to redo. It called: book, charge, notify, refund, ship",
        ),
        ({"cleanup": ["charge", "refund"]}, swflet.RewindRefused, "charge began before the cut"),
        ({"redo": ["refund"], "keep": ["refund"]}, ValueError, "only one of"),
        ({"late_signals": "keep"}, ValueError, "'deliver' or 'drop'"),
        ({"undo": ["charge"]}, TypeError, "Unknown option 'undo'"),
    ],
)
def test_bad_options_change_nothing(workflows, options, error, words):
    shop = Shop(workflows)
    run = shop.failed_run(saga(shop), broken="ship")
    with pytest.raises(error, match=words):
        run.resume(**options)
    assert run.describe()["rewoundTo"] == []
