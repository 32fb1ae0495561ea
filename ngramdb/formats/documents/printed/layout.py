"""What stands where on a page. Lengths are in points, from the left and from the foot."""

from typing import Literal, NamedTuple


class Box(NamedTuple):
    """A rectangle on a page."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> float:
        """Halfway from left to right."""
        return (self.left + self.right) / 2

    def turned(self, turns: int) -> "Box":
        """The box on a page that is turned clockwise by so many quarters."""
        if turns == 0:
            return self
        return Box(self.bottom, -self.right, self.top, -self.left).turned(turns - 1)

    def is_level_with(self, other: "Box") -> bool:
        """Whether the two share some of their height."""
        return self.bottom < other.top and other.bottom < self.top


class Line(NamedTuple):
    """A line of text, and where it stands on its page."""

    text: str
    left: float
    right: float
    level: float  # Above the page's foot.
    height: float
    is_outer: bool  # Whether it is near the page's head or foot.
    numbers: tuple["EndNumber", ...] = ()
    is_diagonal: bool = False  # Whether it is in large type that runs across the page at a slant.

    @property
    def width(self) -> float:
        return self.right - self.left


class EndNumber(NamedTuple):
    """A number that stands apart at one end of a line, and so may be the line's number."""

    value: int
    box: Box
    rest: Line | None  # The line without it, unless it is the whole line.


class Page(NamedTuple):
    """What a page of a PDF holds."""

    lines: list[Line]
    is_picture: bool  # Whether it shows something, but has no text.
    unmapped: int  # How many of its glyphs the file gives no character for.


class Refusal(NamedTuple):
    """Why a PDF gave no pages."""

    cause: Literal["encrypted", "damaged", "limit"]
    detail: str
