"""What a batch gives back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass(frozen=True)
class Statistics:
    """The work of a device. `cycles` counts as if one simulated core did it all; other devices give None."""

    device: str
    kernel: str | None  # None on cpu
    operations: int  # items that reached the device, each counted once
    cycles: int | None
    kernel_faults: int  # attempts that the kernel itself reported as faulty
    check_failures: int  # attempts that only the host found wrong
    retries: int
    withheld: int  # items that failed every attempt
    multi_buffer: int  # attempts that crypto_mb computed on cpu, or checked for a kernel


class ItemError(ValueError):
    """The item at `index` has no result, for the `reason` given."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(index, reason)
        self.index = index
        self.reason = reason

    def __str__(self) -> str:
        return f"item {self.index}: {self.reason}"


class Arrays(NamedTuple):
    """Item i is `data[i, : lengths[i]]`, if `ok[i]`. The rest of `data` is zero."""

    data: NDArray[np.uint8]
    lengths: NDArray[np.intp]
    ok: NDArray[np.bool_]


class Results(Sequence[bytes]):
    """Messages or signatures, in the order of the batch. Reading one that failed raises `ItemError`.

    A slice, a mask or an array of indices selects some: ``results[results.ok]`` has those that succeeded.
    `statistics` is what the accelerator did during the call, which includes any calls that overlapped it.
    """

    def __init__(self, items: list[bytes | str], statistics: Statistics) -> None:
        self._items = items  # text is the reason for a failure
        self.statistics = statistics

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any]) -> Results: ...
    def __getitem__(self, index: int | slice | NDArray[Any]) -> bytes | Results:
        if isinstance(index, np.ndarray):
            return Results([self._items[i] for i in np.arange(len(self))[index]], self.statistics)
        if isinstance(index, slice):
            return Results(self._items[index], self.statistics)
        item = self._items[index]
        if isinstance(item, str):
            raise ItemError(int(index) % len(self), item)
        return item

    def __iter__(self) -> Iterator[bytes]:
        for index, item in enumerate(self._items):
            if isinstance(item, str):
                raise ItemError(index, item)
            yield item

    @property
    def ok(self) -> NDArray[np.bool_]:
        """Which items succeeded."""
        return np.array([isinstance(item, bytes) for item in self._items], dtype=np.bool_)

    @property
    def errors(self) -> dict[int, str]:
        """The reason for each failure, by index."""
        return {index: item for index, item in enumerate(self._items) if isinstance(item, str)}

    def to_numpy(self) -> Arrays:
        """`data, lengths, ok`: a row for each item, as wide as the longest."""
        rows = [item if isinstance(item, bytes) else b"" for item in self._items]
        lengths = np.array([len(row) for row in rows], dtype=np.intp)
        width = int(lengths.max(initial=0))
        padded = bytearray().join(row.ljust(width, b"\0") for row in rows)
        return Arrays(np.frombuffer(padded, np.uint8).reshape(len(rows), width), lengths, self.ok)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """A bare array has no mask and no lengths, so it is given only if it needs neither."""
        if copy is False:
            raise ValueError("results cannot become an array without a copy")
        if len({len(item) for item in self}) > 1:
            raise ValueError("the results differ in length: use to_numpy()")
        return np.asarray(self.to_numpy().data, dtype)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Results | list | tuple) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<modmill.Results: {len(self)} items, {len(self.errors)} failed, on {self.statistics.device}>"
