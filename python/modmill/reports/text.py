"""The fields and tables that vendor reports are made of. Everything is found by name, not by position."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

Row = dict[str, str]

_UNKNOWN = {"", "-", "?", "undef", "na", "n/a", "inf"}
# A figure may be followed by its unit or its share of the device: "7.300 ns", "6 (~0%)", "435 [ 23.95%]".
_FIGURE = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)\s*(?:ns|MHz|\(.*\)|\[.*\])?")
_RULE = re.compile(r"\+[-+]+\+")


class ReportError(ValueError):
    """A file that is not a whole report."""


class ForeignFileError(ReportError):
    """A file of no kind that we read."""


def incomplete(missing: str) -> ReportError:
    return ReportError(f"truncated or damaged: {missing} is missing")


def number(text: str | None) -> float | None:
    """The figure in a field, or ``None`` where the tool says that it does not know."""
    if text is None or text.strip().lower() in _UNKNOWN:
        return None
    figure = _FIGURE.fullmatch(text.strip())
    if not figure:
        raise ReportError(f"damaged: {text.strip()[:40]!r} stands where a number should")
    return float(figure[1])


def count(text: str | None, scale: int = 1) -> int | None:
    figure = number(text)
    return None if figure is None else round(figure * scale)


def period_ns(megahertz: float | None) -> float | None:
    return round(1000 / megahertz, 3) if megahertz else None


def search(pattern: str, text: str) -> str | None:
    """The first group of the first match; ``^`` and ``$`` match at every line."""
    found = re.search(pattern, text, re.MULTILINE)
    return found[1] if found else None


def field(name: str, text: str) -> str | None:
    """The value of the first line of the form ``name: value``."""
    return search(rf"^[ \t|*]*{re.escape(name)}[ \t]*:[ \t]*(\S.*)$", text)


def release(text: str | None) -> str | None:
    """``2023.2`` from ``Vivado v.2023.2 (lin64) Build 4029153``."""
    return search(r"(20\d\d\.\d(?:\.\d)?)", text or "")


def require(text: str, *markers: str) -> None:
    for marker in markers:
        if marker not in text:
            raise incomplete(repr(marker))


def _column_names(header: list[str]) -> list[str]:
    """Each column is named by all the header cells above it: ``Latency (cycles) max``."""
    lines = [list(re.finditer(r"[^|+]+" if line[0] == "+" else r"[^|]+", line)) for line in header]
    names = []
    for leaf in lines[-1]:
        middle = (leaf.start() + leaf.end()) // 2
        above = (cell[0] for line in lines for cell in line if cell.start() <= middle < cell.end())
        names.append(" ".join(word for cell in above for word in cell.split() if word.strip("-")))
    return names


def tables(text: str) -> Iterator[list[Row]]:
    """The rows of each table drawn with ``+``, ``-`` and ``|``."""
    stripped = (line.strip() for line in text.splitlines() if line.strip())
    lines = [line for line in stripped if not re.fullmatch(r"-+|=+", line)]
    drawn = (list(run) for is_table, run in itertools.groupby(lines, _is_drawn) if is_table)
    for block in itertools.chain.from_iterable(map(_split_at_double_rules, drawn)):
        rules = [index for index, line in enumerate(block) if _RULE.fullmatch(line)]
        if len(rules) < 2 or rules[1] == rules[0] + 1:
            continue
        names = _column_names(block[rules[0] + 1 : rules[1]])
        rows = (
            [cell.strip() for cell in line[1:-1].split("|")] for line in block[rules[1] :] if line[0] == "|"
        )
        yield [dict(zip(names, cells, strict=True)) for cells in rows if len(cells) == len(names)]


def _is_drawn(line: str) -> bool:
    return line[0] in "+|" and line[-1] in "+|"


def _split_at_double_rules(block: list[str]) -> Iterator[list[str]]:
    start = 0
    for index in range(1, len(block)):
        if _RULE.fullmatch(block[index - 1]) and _RULE.fullmatch(block[index]):
            yield block[start:index]
            start = index
    yield block[start:]


def rows_with(text: str, *columns: str) -> list[Row]:
    """The rows of every table that has all these columns."""
    return [row for table in tables(text) for row in table if all(column in row for column in columns)]


def first_row(text: str, *columns: str) -> Row:
    rows = rows_with(text, *columns)
    if not rows:
        raise incomplete(f"the table of {columns[0]!r}")
    return rows[0]
