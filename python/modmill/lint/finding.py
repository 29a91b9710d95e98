"""What a check reports, and where."""

from __future__ import annotations

from typing import NamedTuple


class Place(NamedTuple):
    """A line of a file, whose path is relative to the kernels folder."""

    file: str
    line: int


class Finding(NamedTuple):
    place: Place
    message: str

    def __str__(self) -> str:
        return f"kernels/{self.place.file}:{self.place.line}: {self.message}"
