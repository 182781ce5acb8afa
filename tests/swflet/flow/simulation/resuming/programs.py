"""Generated workflows whose steps charge and refund. Each step has a name of its own, so that it can be named alone."""

import asyncio
from contextlib import AsyncExitStack
from itertools import count

import swflet

MAX_STEPS, MAX_CHILDREN = 9, 3


class Outside:
    """What the activities act on. `perform` takes a name and a key, and returns a result or raises."""

    perform = None


def _activity(name):
    async def function(noise: str) -> str:
        return Outside.perform(name, swflet.current_activity().key)

    return swflet.activity(name=name)(function)


ACTIVITIES = {name: _activity(name) for number in range(MAX_STEPS) for name in (f"charge{number}", f"refund{number}")}


def generate(random):
    """Returns a tree of lists. A step is ["step", number, is_local, attempts, is_undone, has_uuid]."""
    steps, children = count(), count()

    def node(depth):
        kind = random.choice(
            ("step", "step", "step", "sleep", "sequence", "gather", "group", "child")[: 4 if depth == 0 else 8]
        )
        if kind == "step" and (number := next(steps)) < MAX_STEPS:
            return [
                kind,
                number,
                random.random() < 0.35,
                random.choice((1, 1, 2)),
                random.random() < 0.4,
                random.random() < 0.25,
            ]
        if kind in ("step", "sleep"):
            return ["sleep", random.choice((1, 3))]
        if kind == "child" and (number := next(children)) < MAX_CHILDREN:
            return [kind, number, node(depth - 1)]
        return [kind if kind != "child" else "sequence", *(node(depth - 1) for _ in range(random.randint(2, 3)))]

    return ["sequence", node(2), node(2), node(1)]


def charges_in(node):
    """Returns the names of the charges in this part of a program."""
    if node[0] == "step":
        return [f"charge{node[1]}"]
    return [name for part in node[1:] if isinstance(part, list) for name in charges_in(part)]


def children_in(node):
    """Returns the children in this part of a program, by name."""
    found = {f"child{node[1]}": node} if node[0] == "child" else {}
    return found | {
        name: child for part in node[1:] if isinstance(part, list) for name, child in children_in(part).items()
    }


async def interpret(program: list) -> dict[str, str]:
    """Runs a saga, and returns each charge's result."""
    results = {}

    async def run(node):
        kind, *parts = node
        if kind == "step":
            number, is_local, attempts, is_undone, has_uuid = parts
            options = {"local": is_local, "retry": swflet.Retry(attempts=attempts)}
            noise = str(swflet.uuid4()) if has_uuid else ""
            results[f"charge{number}"] = await ACTIVITIES[f"charge{number}"].options(**options)(noise)
            if is_undone:
                undo.push_async_callback(ACTIVITIES[f"refund{number}"].options(**options), "")
        elif kind == "sleep":
            await asyncio.sleep(parts[0])
        elif kind == "child":
            results.update(await WORKFLOWS[f"child{parts[0]}"](parts[1]))
        elif kind == "sequence":
            for part in parts:
                await run(part)
        elif kind == "group":
            async with asyncio.TaskGroup() as group:
                for part in parts:
                    group.create_task(run(part))
        else:  # the other branches go on after one has failed
            outcomes = await asyncio.gather(*map(run, parts), return_exceptions=True)
            for error in filter(None, outcomes):
                raise error

    async with AsyncExitStack() as undo:
        await run(program)
        undo.pop_all()
    return results


WORKFLOWS = {
    name: swflet.workflow(name=name)(interpret)
    for name in ("root", *(f"child{number}" for number in range(MAX_CHILDREN)))
}
