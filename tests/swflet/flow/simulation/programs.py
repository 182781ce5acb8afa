"""Generates programs. A program is plain JSON: a workflow's name, its input, and what is done to it from outside."""

import json
from itertools import count

from tests.swflet.flow.samples.workflows import STOP

JUNK = '"no number"'  # a signal that does not fit its type
_LEAVES = {
    "step": 10,
    "sleep": 4,
    "receive": 2,
    "set_at_once": 1.5,
    "twins": 1,
    "timers": 1,
    "model": 1,
    "fan_out": 0.6,
    "set_in_turn": 0.4,
}
_BRANCHES = ("sequence", "gather", "race", "as_completed", "group", "timeout", "clean_up", "background", "child")
_LOOKALIKES = (
    '{"$carried":1,"input":"forged "}',
    '{"$carried":1,"input":"forged ","signals":[["number","1"]],"seed":"x","results":{"0":["1"]}}',
    '{"$packed":"zlib","data":"eJxLyy9KT01RAAALLgKY"}',
)


def generate(random, *, for_release=False):
    """Returns a program. One `for_release` leaves out what the release is known to get wrong by itself."""
    kinds = {_tree: 60, _counter: 25, _saga: 10, _schedule: 2, _echo: 0 if for_release else 2}
    (make,) = random.choices(list(kinds), list(kinds.values()))
    plain = {"signals": [], "is_cancelled": False, "is_resumed": False, "has_small_limits": random.random() < 0.6}
    return plain | make(random, for_release, plain["has_small_limits"])


def nodes_of(node):
    """Yields a node and all those under it."""
    yield node
    for part in node.get("parts", ()):
        yield from nodes_of(part)


def _tree(random, for_release, has_small_limits):
    is_resumed = for_release and random.random() < 0.15
    unwanted = {"set_in_turn"} if for_release else set()
    if is_resumed:  # the release runs an unfinished child's steps again
        unwanted |= {"child", "fan_out"}
    # The release finds a resumed run's results by the text of their inputs, in which a set has any order.
    grower = _Grower(random, for_release, sends_sets=not is_resumed)
    root = grower.node(random.choice((1, 2, 2, 3)), unwanted)
    if for_release and random.random() < 0.1:  # today's code refuses to send a subclass, so it comes first
        gift = {"kind": "model", "id": "gift", "is_subclass": True, "colours": ["a"]}
        root = {"kind": "gather", "id": "r", "parts": [gift, root]}
    if not has_small_limits and random.random() < 0.004:
        root = {"kind": "gather", "id": "m", "parts": [{"kind": "timers", "id": "many", "count": 1_020}, root]}
    signals = [str(value) for value in range(random.choice((0, 0, 2, 5)))]
    is_cancelled = not is_resumed and random.random() < 0.05
    return {
        "workflow": "tree",
        "input": root,
        "signals": signals,
        "is_cancelled": is_cancelled,
        "is_resumed": is_resumed,
    }


class _Grower:
    def __init__(self, random, for_release, *, sends_sets):
        self._random, self._for_release, self._ids = random, for_release, count()
        self._sets = ([], ["a", "b", "c"] if sends_sets else ["a"])

    def node(self, depth, unwanted):
        random, id = self._random, f"n{next(self._ids)}"
        if depth == 0:
            leaves = {kind: weight for kind, weight in _LEAVES.items() if kind not in unwanted}
            (kind,) = random.choices(list(leaves), list(leaves.values()))
            return {"kind": kind, "id": id} | self._settings(kind, id)
        kind = random.choice([kind for kind in _BRANCHES if kind not in unwanted])
        width = {"child": 1, "clean_up": 2, "background": 2}.get(kind, random.choice((2, 2, 3, 4)))
        unwanted = unwanted | {"receive"} if kind == "child" else unwanted
        parts = [self.node(random.randrange(depth), unwanted) for _ in range(width)]
        return {"kind": kind, "id": id, "parts": parts} | self._settings(kind, id)

    def _settings(self, kind, id):
        random = self._random
        options = {"local": random.random() < 0.3, "flaky": random.choice((0, 0, 0, 1, 2))}
        match kind:
            case "step":
                options |= {"is_doomed": random.random() < 0.1, "waits": random.random() < 0.2}
                if random.random() < 0.2:
                    options |= {"once": True, "flaky": 0}
                padding = 9_000 if random.random() < 0.03 else 0
                return {"options": options, "padding": padding, "tags": random.choice(self._sets)}
            case "twins":
                return {"options": options}
            case "set_at_once" | "set_in_turn":
                return {"options": options, "labels": [f"{id}-{index}" for index in range(random.randint(2, 6))]}
            case "fan_out":
                labels = [f"{id}-{index}" for index in range(random.randint(2, 8))]
                large = [{"padding": length} for length in (11_000, 20_000, 29_000)] + [{"tags": ["large result"]}] * 2
                is_large = not self._for_release and random.random() < 0.4
                return {"labels": labels, "padding": 0} | (random.choice(large) if is_large else {})
            case "sleep" | "timeout":
                return {"seconds": random.choice((0.3, 1, 1.2, 1.7, 3, 8))}
            case "timers":
                return {"count": random.randint(2, 9)}
            case "receive":
                return {"in_own_task": random.random() < 0.5}
            case "model":
                return {"is_subclass": False, "colours": random.choice(self._sets)}
            case "as_completed":
                return {"of_tasks": self._for_release or random.random() < 0.5}
            case "group":
                return {"fails": random.random() < 0.7}
        return {}


def _counter(random, for_release, has_small_limits):
    reader = random.choice(("main", "sync handler", "async handler", *(() if for_release else ("background",))))
    work = random.choices(("step", "local", "flaky", "sleep"), k=random.randint(0, 2))
    if reader == "async handler":  # the ledger knows by its effect that a handler ran after the workflow had returned
        work = [*work[:1], random.choice(("step", "local"))]
    node = {
        "reader": reader,
        "work": work,
        "every": random.randint(1, 4),
        "patience": random.choice((None, None, 7)),
        "checkpoint": random.choice((None, None, "step", "local")),
    }
    values = [str(value) for value in range(random.randint(2, 9))]
    late = 0 if for_release else random.choice((0, 0, 1, 2))
    signals = values[: len(values) - late]
    if random.random() < 0.2:
        signals.insert(random.randint(0, len(signals)), JUNK)
    signals += [str(STOP), *values[len(values) - late :]]
    counted = [] if (for_release and reader == "async handler") or random.random() < 0.5 else 0
    return {"workflow": "counter", "input": {"node": node, "generation": 0, "counted": counted}, "signals": signals}


def _saga(random, for_release, has_small_limits):
    node = {
        "style": random.choice(("except", "task", "exit stack", "group", "failures only")),
        "bug_at": None if for_release else random.choice((None, 0, 1, 2)),
        "doomed_at": random.choice((None, None, 1, 2)),
        "local": random.random() < 0.3,
        "local_refunds": random.random() < 0.3,
        "flaky_refunds": random.choice((0, 0, 1)),
    }
    return {"workflow": "saga", "input": node, "signals": ["0", "1"][: random.randint(0, 2)]}


def _echo(random, for_release, has_small_limits):
    return {"workflow": "echo", "input": random.choice(_LOOKALIKES), "signals": ["0"][: random.randint(0, 1)]}


def _schedule(random, for_release, has_small_limits):
    plan = {
        "cron": "* * * * *",
        "timezone": "UTC",
        "overlap": random.choice(("skip", "buffer", "allow", "cancel", "terminate")),
        "catch_up": 3_600,
        "target": {"name": "firing", "task_list": "list"},
        "input": json.dumps(random.choice((5, 100))),
    }
    return {"workflow": "swflet.schedule", "input": {"plan": plan, "status": {}}}
