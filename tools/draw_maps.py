#!/usr/bin/env python3
"""Draws the built-in plans into maps/, and into the crate that embeds them. Needs Pillow.

Measures are metres from the top left. Passages lie on whole metres, so that a fleet's 1 m grid
fits them, and are at least 2 m wide, so that the swarm's coarse routing grid sees them.
"""

from pathlib import Path

from PIL import Image, ImageDraw

PIXELS_PER_METRE = 20
FLOOR, WALL, PICK_UP, DROP_OFF = range(4)
PALETTE = [255, 255, 255, 32, 36, 44, 0, 224, 32, 232, 32, 32]


class Plan:
    def __init__(self, width: int, height: int) -> None:
        size = (width * PIXELS_PER_METRE, height * PIXELS_PER_METRE)
        self.image = Image.new("P", size, WALL)
        self.image.putpalette(PALETTE)

    def box(self, ink: int, x: float, y: float, width: float, height: float) -> None:
        left, top, right, bottom = (
            round(edge * PIXELS_PER_METRE) for edge in (x, y, x + width, y + height)
        )
        ImageDraw.Draw(self.image).rectangle((left, top, right - 1, bottom - 1), ink)

    def rack(self, x: int, y: int, width: int, height: int) -> None:
        """A frame round pallet places, which are too small for anything to stand in."""
        self.box(WALL, x, y, width, height)
        for column in range(x, x + width):
            for row in range(y, y + height):
                self.box(FLOOR, column + 0.2, row + 0.2, 0.6, 0.6)

    def save(self, name: str, is_built_in: bool = True) -> None:
        root = Path(__file__).resolve().parent.parent
        for folder in ["maps", "crates/map/built_in"] if is_built_in else ["maps"]:
            self.image.save(root / folder / f"{name}.png", optimize=True)


def warehouse() -> Plan:
    """Three blocks of racks, a staging floor, and a row of shipping docks."""
    plan = Plan(96, 54)
    plan.box(FLOOR, 1, 1, 94, 49)
    for block in (4, 35, 66):
        for x in range(block, block + 26, 4):
            for y, length in ((4, 10), (17, 9), (29, 8)):
                plan.rack(x, y, 2, length)
        for x in range(block + 2, block + 24, 4):
            plan.box(PICK_UP, x, 5, 2, 4)
    for x in range(5, 91, 10):
        plan.box(FLOOR, x, 50, 6, 3)
        plan.box(DROP_OFF, x, 50, 6, 3)
    for x in range(12, 90, 10):
        plan.rack(x, 42, 2, 3)
    return plan


def sortation() -> Plan:
    """Induction along both ends, and a field of chutes with drop-offs at the middle ones."""
    plan = Plan(76, 46)
    plan.box(FLOOR, 4, 1, 68, 44)
    for y in range(3, 43, 7):
        for x in (1, 72):
            plan.box(PICK_UP, x, y, 3, 5)
    for column, x in enumerate(range(12, 64, 5)):
        for row, y in enumerate(range(4, 42, 6)):
            if column in (3, 5, 7) and row % 2 == column // 2 % 2:
                plan.box(DROP_OFF, x - 1, y - 1, 4, 4)
            plan.box(WALL, x, y, 2, 2)
            plan.box(FLOOR, x + 0.6, y + 0.6, 0.8, 0.8)
    return plan


def two_halls() -> Plan:
    """Storage and shipping, joined by the one corridor that limits them both."""
    plan = Plan(72, 36)
    plan.box(FLOOR, 1, 1, 29, 34)
    plan.box(FLOOR, 42, 1, 26, 34)
    plan.box(FLOOR, 30, 17, 12, 2)
    for y in range(4, 32, 5):
        plan.rack(8, y + (y > 18), 12, 2)
    for y in range(3, 33, 8):
        plan.box(PICK_UP, 1, y, 3, 6)
        plan.box(DROP_OFF, 68, y, 3, 6)
    for x in (51, 59):
        for y in (7, 13, 21, 27):
            plan.rack(x, y, 2, 2)
    return plan


def cross_dock() -> Plan:
    """Inbound doors on one side, outbound on the other, and staged pallets between them."""
    plan = Plan(88, 40)
    plan.box(FLOOR, 1, 4, 86, 32)
    for x in range(4, 84, 12):
        plan.box(PICK_UP, x, 1, 5, 3)
        plan.box(DROP_OFF, x + 3, 36, 5, 3)
    for x in range(5, 80, 12):
        plan.rack(x, 11, 6, 2)
        plan.rack(x, 27, 6, 2)
    for x in range(11, 76, 12):
        plan.rack(x, 18, 6, 4)
    return plan


def mezzanine() -> Plan:
    """Shelving over the first of the two halls."""
    plan = Plan(31, 26)
    plan.box(FLOOR, 1, 1, 29, 24)
    for y in range(4, 22, 4):
        plan.rack(7, y, 12, 1)
    for y in (3, 11, 19):
        plan.box(PICK_UP, 1, y, 2, 4)
    return plan


if __name__ == "__main__":
    warehouse().save("warehouse")
    sortation().save("sortation")
    two_halls().save("two-halls")
    cross_dock().save("cross-dock")
    mezzanine().save("mezzanine", is_built_in=False)
