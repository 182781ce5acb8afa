"""Judges a program's outcome by its ledger. It uses nothing of the framework."""

import json
from collections import Counter, defaultdict

from tests.swflet.flow.simulation.ledger import attributes_of, require
from tests.swflet.flow.simulation.programs import JUNK, STOP, nodes_of

_CLOCK_PRECISION = 0.002
# The kinds of node that are mistakes, or can leave a task behind, and what a run that they stick must say.
_REASONS_TO_STICK = {
    "set_in_turn": "such as the order of a set",
    "background": "returns without awaiting this step",
}


def judge(program, ledger, *, has_release):
    """Raises Violation if a guarantee is broken. Where the release has worked, only those that it gave are checked."""
    nodes = list(nodes_of(program["input"])) if program["workflow"] == "tree" else []
    _check_effects(program, ledger, {node["id"] for node in nodes if node["kind"] == "twins"})
    reasons = [_REASONS_TO_STICK[node["kind"]] for node in nodes if node["kind"] in _REASONS_TO_STICK]
    own_reasons = ["KeyError: 'a bug'"] if program["workflow"] == "saga" else reasons
    stuck = [each["reason"] for each in ledger.stuck if not each["by_release"]]  # it may leave a run to a newer worker
    for reason in stuck:
        require(any(own in reason for own in own_reasons), f"A run is stuck: {reason}")
    if reasons and stuck and not ledger.has_closed:
        return
    verdicts = {"tree": _tree, "saga": _saga, "counter": _counter, "echo": _echo, "swflet.schedule": _schedule}
    verdicts[program["workflow"]](program["input"], ledger, program, has_release)


def _check_effects(program, ledger, twins):
    keys, labels = defaultdict(set), defaultdict(set)
    for effect in ledger.effects:
        if effect["key"]:
            # The release's `resume` gives an unfinished call another key.
            keys[effect["label"], effect["run_id"] if program["is_resumed"] else None].add(effect["key"])
            labels[effect["key"]].add(effect["label"])
    for (label, _), used in keys.items():
        require(len(used) <= 1 + (label in twins), f"The call {label} has {len(used)} idempotency keys")
    for shared in labels.values():
        require(len(shared) == 1, f"The calls {sorted(shared)} share an idempotency key")
    for label, times in Counter(effect["label"] for effect in ledger.confirmed).items():
        require(times <= 1 + (label in twins), f"The call {label} ran again after it had succeeded")
    for key, times in Counter(effect["key"] for effect in ledger.confirmed if effect["key"]).items():
        require(times == 1, f"The two calls {sorted(labels[key])} share an idempotency key")


def _tree(root, ledger, program, has_release):
    log, nodes = json.loads(ledger.result_text()), {node["id"]: node for node in nodes_of(root)}
    entries = defaultdict(list)
    for label, what, value in log:
        entries[what].append((label, value))
    require(program["is_cancelled"] or [root["id"], "finished", None] in log, "The workflow did not get to its end")
    _check_calls(entries, nodes, ledger, program)
    for label, value in entries["quoted"]:
        require(value == [8, nodes[label]["colours"]], f"The model of {label} arrived as {value}")
    for label, (last_id, what) in entries["child returned"]:
        require(what == "finished" or _has_background(nodes[label]), f"The child {label} ended at {last_id}")
    for label, errors in entries["group failed"]:
        require(errors == ["The group fails"], f"The group {label} failed with {errors}")
    for label, (*_, due, now) in entries["woke"] + entries["timed out"]:
        require(now >= due - _CLOCK_PRECISION, f"The timer {label} fired early")
    received = [str(value) for _, value in entries["received"]]
    require(sorted(received) == ledger.signals[: len(received)], f"Of {ledger.signals}, {received} were received")
    if not has_release:
        unread = ledger.reported_unread()
        require(len(received) + unread == len(ledger.signals), f"A signal is lost: {received}, and {unread} unread")
        _check_orders(entries)
        for label, (began, delay) in entries["slept"]:  # in the calm, only SWF's rounding to a second delays a timer
            require(
                began <= ledger.calm_began + _CLOCK_PRECISION or delay <= 1 + _CLOCK_PRECISION,
                f"The timer {label} fired late",
            )


def _has_background(node):
    """Returns whether tasks may still write to the log after this node has ended."""
    return any(each["kind"] in ("background", "race", "as_completed", "gather") for each in nodes_of(node))


def _check_calls(entries, nodes, ledger, program):
    for label, receipt in entries["got"]:
        require(receipt in ledger.receipts(label), f"The call {label} got the result {receipt}")
    require(len(set(entries["got"])) == len(entries["got"]), "Two calls got one result")
    for label, reason in entries["failed"]:
        options = nodes.get(label, {}).get("options", {})
        is_meant = (
            options.get("is_doomed") if reason == "Declined" else options.get("once") and reason == "START_TO_CLOSE"
        )
        require(is_meant, f"The call {label} failed with {reason}")
    returned = {label for label, _ in entries["child returned"]}
    unheard = [nodes[label] for label, _ in entries["started a child"] if label not in returned]
    unlogged = {node["id"] for child in unheard for node in nodes_of(child)}
    called = {label for label, _ in entries["called"]}
    for effect in ledger.confirmed:
        is_known = effect["label"] in called or effect["label"].partition("-")[0] in unlogged
        require(is_known or program["is_resumed"], f"The call {effect['label']} ran, but the workflow never made it")


def _check_orders(entries):
    latest = defaultdict(float)
    for label, (run_id, due, _) in entries["woke"]:
        require(due >= latest[run_id], f"The timer {label} fired after a later one")
        latest[run_id] = due
    for label, sets in entries["raced"]:
        require(all(each == sorted(each) for each in sets), f"The wait of {label} gave its tasks as {sets}")
    for label in {label for label, _ in entries["yielded"]}:
        ended, yielded = ([index for own, index in entries[what] if own == label] for what in ("ended", "yielded"))
        require(yielded == ended[: len(yielded)], f"The tasks of {label} ended as {ended}, but came as {yielded}")


def _saga(node, ledger, program, has_release):
    for stuck in ledger.stuck:
        refunds = [effect for effect in ledger.effects[: stuck["effects"]] if effect["label"].startswith("refund")]
        require(not refunds, "The saga is stuck after its clean-up ran")
    paid, refunded = ([index for index in range(3) if ledger.receipts(f"{kind}-{index}")] for kind in ("pay", "refund"))
    last, bug_at, doomed_at = ledger.own_events[-1], node["bug_at"], node["doomed_at"]
    meets_bug = bug_at is not None and (doomed_at is None or bug_at < doomed_at)
    if meets_bug and not ledger.stuck:
        reason, to_pay = "KeyError", bug_at + 1
    elif doomed_at is not None:
        reason, to_pay = "Declined", doomed_at
    else:
        receipts = [receipt for index in range(3) for receipt in ledger.receipts(f"pay-{index}")]
        return require(json.loads(ledger.result_text()) == receipts and not refunded, "The saga's result is wrong")
    require(attributes_of(last).get("reason") == reason, f"The saga should fail with {reason}, not {last!s:.300}")
    return require(paid == refunded == list(range(to_pay)), f"The saga has paid {paid}, and refunded {refunded}")


def _counter(given, ledger, program, has_release):
    node, counted = given["node"], json.loads(ledger.result_text())
    if isinstance(counted, int):
        counted = [value for value in range(counted.bit_length()) if counted >> value & 1]
    sent = [int(text) for text in ledger.signals if text != JUNK]
    stop = sent.index(STOP)
    due, late = sent[:stop], sent[stop + 1 :]
    in_time = [value for value in counted if value not in late]
    if has_release and node["reader"] == "async handler":  # it loses what a handler has yet to count
        return require(len(set(counted)) == len(counted), f"A signal was counted twice: {counted}")
    is_right = (sorted(in_time) if node["reader"] == "async handler" else in_time) == due
    require(is_right, f"The signals {due} were acknowledged, but {counted} were counted")
    handled = [
        value for value in late if value in counted or ledger.receipts(f"signal-{value}-{len(node['work']) - 1}")
    ]
    unread = ledger.reported_unread()
    # A sync handler that runs after the workflow has returned is reported, though it may yet change a returned list.
    is_exact = len(handled) + unread == len(late) or (node["reader"] == "sync handler" and len(handled) == len(late))
    return require(is_exact, f"Of {late}, {handled} were handled, and {unread} reported")


def _echo(text, ledger, program, has_release):
    require(ledger.result_text() == text + " ", f"The text {text} came back as {ledger.result_text()}")


def _schedule(given, ledger, program, has_release):
    plan = given["plan"]
    firings = [(ids["workflowId"], events) for ids, events in ledger.histories if ids["workflowId"] != "program"]
    require(len(dict(firings)) == len(firings), "A firing was started twice")
    in_calm = [events for _, events in firings if events[0]["eventTimestamp"] >= ledger.calm_began]
    is_unhindered = plan["overlap"] in ("allow", "cancel", "terminate") or plan["input"] == "5"
    require(len(in_calm) >= (3 if is_unhindered else 1), f"The schedule fired {len(in_calm)} times in four minutes")
    if plan["overlap"] == "terminate" and plan["input"] == "100" and not has_release:
        require(in_calm[-2][-1]["eventType"] == "WorkflowExecutionTerminated", "An overtaken run was not terminated")
