"""Image conversion: parallel activities, a signal, a timer, a child and a Lambda task.

The pictures are small enough to travel in the history, so it needs no bucket and no disk, and whoever can read the
history can show them. Large files belong in S3, with only their keys passed around.
"""

import asyncio
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import swflet
from swflet.demo import darkroom
from swflet.demo.darkroom import Effect

FUNCTION = "write-caption"
FUNCTION_OPTION = ("--function", f"{FUNCTION}=swflet.demo.caption:write_caption")  # for `swflet serve`


@dataclass(frozen=True)
class Picture:
    """A named PNG image."""

    name: str
    png: bytes

    def __repr__(self) -> str:
        return f"<{self.name}.png, {len(self.png):,} bytes>"


@dataclass(frozen=True)
class Choice:
    """The payload of the signal that chooses the effect."""

    effect: Effect


@dataclass(frozen=True)
class Album:
    """The workflow's result."""

    caption: str
    pictures: list[Picture]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for picture in self.pictures:
            (folder / f"{picture.name}.png").write_bytes(picture.png)


choose = swflet.Signal("choose", Choice)
awaiting_choice = swflet.Query("awaiting_choice", bool)


@swflet.activity
def draw(scene: str) -> Picture:
    return Picture(scene, darkroom.draw(scene))


@swflet.activity
def convert(picture: Picture, effect: Effect) -> Picture:
    return Picture(f"{picture.name}-{effect}", darkroom.convert(picture.png, effect))


@swflet.activity
def tile(rows: list[list[Picture]]) -> Picture:
    return Picture("contact-sheet", darkroom.tile([[picture.png for picture in row] for row in rows]))


@swflet.workflow
async def make_contact_sheet(before: list[Picture], after: list[Picture]) -> Picture:
    return await tile([before, after])


@swflet.workflow(timeout=timedelta(days=1), lambda_role="arn:aws:iam::123456789012:role/demo")
async def convert_images(with_lambda: bool = True) -> Album:
    """Draws pictures, waits for a choice of effect, converts them and makes an album.

    Pass False where the service does not have the Lambda function.
    """
    originals = await asyncio.gather(*(draw(scene) for scene in darkroom.SCENES))

    awaiting_choice.answer(lambda: True)
    effect = (await choose.receive()).effect
    awaiting_choice.answer(lambda: False)

    converted = await asyncio.gather(*(convert(picture, effect) for picture in originals))
    await swflet.sleep(1)  # the prints dry; a month would cost no more, as no process waits
    sheet = await make_contact_sheet(originals, converted)
    caption: str = effect
    if with_lambda:
        event = {"scenes": list(darkroom.SCENES), "effect": effect}
        caption = await swflet.run_lambda(FUNCTION, event, returns=str, timeout=30)
    return Album(caption, [*originals, *converted, sheet])
