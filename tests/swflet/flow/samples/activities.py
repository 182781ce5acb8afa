"""The activities of generated programs. Each attempt leaves an effect, which the simulator's ledger collects."""

import random
from dataclasses import dataclass, field

import pydantic

import swflet


@dataclass
class Process:
    """What differs between workers. The simulator sets it before each task."""

    set_order: int | None = None  # stands for a hash seed. With None, Python's own applies
    is_edited: bool = False  # the code has an extra task, and orders have a new optional field
    is_mended: bool = False  # the saga's bug is gone
    task_number: int = 0
    effects: list = field(default_factory=list)


process = Process()


@dataclass
class Order:
    label: str  # names the call
    flaky: int = 0  # so many attempts fail
    is_doomed: bool = False
    padding: str = ""  # comes back with the receipt
    tags: frozenset[str] = frozenset()


@dataclass
class EditedOrder(Order):
    note: str = "none"


class Item(pydantic.BaseModel):
    label: str
    unit_price: int = pydantic.Field(default=1, alias="unitPrice")
    colours: set[str] = set()
    note: str | None = None


class Gift(Item):
    wrapping: str = "paper"


def noise(label, length):
    """Returns text that hardly compresses."""
    return random.Random(label).randbytes(length // 2).hex() if length else ""


def enclosure(order):
    """Returns what comes with the order's receipt."""
    return noise(order.label, 20_000) if "large result" in order.tags else order.padding


def _take_effect(order):
    """Notes the attempt, and returns a receipt that no other attempt has."""
    try:
        context = swflet.current_activity()
        key, attempt, run_id = context.key, context.attempt, context.run_id
    except RuntimeError:  # the release has no context in a local activity
        key, attempt, run_id = None, order.flaky + 1, None
    fails = order.is_doomed or attempt <= order.flaky
    receipt = None if fails else f"{order.label}={process.task_number}.{len(process.effects)}"
    process.effects.append({"label": order.label, "key": key, "receipt": receipt, "run_id": run_id})
    if fails:
        raise swflet.Failure(reason="Declined") if order.is_doomed else ConnectionError("Try again")
    return f"{receipt} {enclosure(order)}"


_OPTIONS = {"timeout": 20, "retry": swflet.Retry(attempts=None, longest_delay=4)}


@swflet.activity(**_OPTIONS)
async def pay(order: Order) -> str:
    return _take_effect(order)


@swflet.activity(name="pay", **_OPTIONS)
async def edited_pay(order: EditedOrder) -> str:
    return _take_effect(order)


@swflet.activity(**_OPTIONS)
async def quote(item: Item) -> Item:
    return Item(label=_take_effect(Order(item.label)), unitPrice=item.unit_price + 1, colours=item.colours)
