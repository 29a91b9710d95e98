"""Word-level logic. The constructors fold constants, share equal nodes and keep every operator narrow."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

_FOLD = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """A value of `width` bits.

    const               `value`
    input, register     sources; so is `port`, which another module drives
    slice               of args[0], from bit `value` up
    concat, sext        low bits first; sign extension
    not and or xor      operands of the node's width, as for add, sub and mul, which wrap
    eq, lt, parity      one bit; lt is signed if `value`
    shl, shr            by args[1]; shr is signed if `value`
    mux                 args[1] if args[0] else args[2]
    rom                 the constant args[1 + args[0]]
    """

    op: str
    width: int
    args: tuple[Node, ...]
    value: int
    serial: int  # greater than that of every operand
    location: str
    name: str = ""

    @property
    def signed_value(self) -> int:
        return self.value - (self.value >> (self.width - 1) << self.width)

    @property
    def is_zero(self) -> bool:
        return self.op == "const" and self.value == 0


def _parts(node: Node) -> tuple[Node, ...]:
    return node.args if node.op == "concat" else (node,)


class Logic:
    def __init__(self) -> None:
        self._nodes: dict[tuple[str, int, tuple[Node, ...], int], Node] = {}
        self.location = ""  # of the source line being run
        self.false, self.true = self.const(1, 0), self.const(1, 1)

    def node(self, op: str, width: int, args: tuple[Node, ...] = (), value: int = 0) -> Node:
        key = (op, width, args, value)
        found = self._nodes.get(key)
        if found is None:
            found = self._nodes[key] = Node(op, width, args, value, len(self._nodes), self.location)
        return found

    def source(self, op: str, width: int, name: str, args: tuple[Node, ...] = ()) -> Node:
        node = self.node(op, width, args, len(self._nodes))
        node.name = name
        return node

    def const(self, width: int, value: int) -> Node:
        return self.node("const", width, (), value & ((1 << width) - 1))

    # Wiring

    def slice(self, x: Node, low: int, width: int) -> Node:
        if width == x.width:
            return x
        if x.op == "const" or width == 0:
            return self.const(width, x.value >> low)
        if x.op == "slice":
            return self.slice(x.args[0], x.value + low, width)
        if x.op == "sext":
            low = min(low, x.args[0].width - 1)
            return self.resize(self.slice(x.args[0], low, min(width, x.args[0].width - low)), width, True)
        if x.op == "concat":
            parts, start = [], -low
            for part in x.args:
                if -part.width < start < width:
                    first = max(0, -start)
                    parts.append(self.slice(part, first, min(part.width, width - start) - first))
                start += part.width
            return self.concat(parts)
        return self.node("slice", width, (x,), low)

    def concat(self, pieces: Iterable[Node]) -> Node:
        parts: list[Node] = []
        for part in (part for piece in pieces if piece.width for part in _parts(piece)):
            last = parts[-1] if parts else None
            if last and last.op == part.op == "const":
                parts[-1] = self.const(last.width + part.width, last.value | part.value << last.width)
            elif last and last.op == part.op == "slice" and (
                last.args == part.args and last.value + last.width == part.value
            ):  # fmt: skip
                parts[-1] = self.slice(last.args[0], last.value, last.width + part.width)
            else:
                parts.append(part)
        return parts[0] if len(parts) == 1 else self.node("concat", sum(p.width for p in parts), tuple(parts))

    def splice(self, whole: Node, low: int, part: Node) -> Node:
        high = low + part.width
        return self.concat([self.slice(whole, 0, low), part, self.slice(whole, high, whole.width - high)])

    def resize(self, x: Node, width: int, signed: bool = False) -> Node:
        if width <= x.width:
            return self.slice(x, 0, width)
        if x.op == "const":
            return self.const(width, x.signed_value if signed else x.value)
        top = _parts(x)[-1]
        if not signed or (top.op == "const" and top.signed_value >= 0):
            return self.concat([x, self.const(width - x.width, 0)])
        return self.node("sext", width, x.args if x.op == "sext" else (x,))

    def unsigned_bits(self, x: Node) -> int:
        """How many low bits can be other than zero."""
        top = _parts(x)[-1]
        return max(1, x.width - top.width + top.value.bit_length()) if top.op == "const" else x.width

    def signed_bits(self, x: Node) -> int:
        """How many low bits hold the value as a signed number."""
        top = _parts(x)[-1]
        if top.op == "const":
            return x.width - top.width + max(top.signed_value, ~top.signed_value).bit_length() + 1
        return x.width - top.width + top.args[0].width if top.op == "sext" else x.width

    def core(self, x: Node) -> Node:
        """What x is an extension of, or the greater part of."""
        extends = x.op == "sext" or (x.op == "concat" and len(x.args) == 2 and x.args[1].is_zero)
        trims = x.op == "slice" and x.value == 0 and 2 * x.width > x.args[0].width
        return self.core(x.args[0]) if extends or trims else x

    def _narrowest(self, *values: Node) -> tuple[int, bool]:
        """The width and signedness of the smallest type that holds all of them."""
        return min((max(map(self.unsigned_bits, values)), False), (max(map(self.signed_bits, values)), True))

    # Operators

    def invert(self, x: Node) -> Node:
        if x.op == "const":
            return self.const(x.width, ~x.value)
        if x.op == "concat" and any(part.op == "const" for part in x.args):
            return self.concat(map(self.invert, x.args))
        if x.op == "sext":
            return self.resize(self.invert(x.args[0]), x.width, True)
        return x.args[0] if x.op == "not" else self.node("not", x.width, (x,))

    def bitwise(self, op: str, a: Node, b: Node) -> Node:
        if a.op == "const":
            a, b = b, a
        if a.op == "const":
            return self.const(a.width, _FOLD[op](a.value, b.value))
        if b.op == "const" and b.signed_value in (0, -1):
            if op == "xor":
                return self.invert(a) if b.value else a
            return a if (op == "and") == (b.value != 0) else b
        if a is b:
            return self.const(a.width, 0) if op == "xor" else a
        if (a.op == "not" and a.args[0] is b) or (b.op == "not" and b.args[0] is a):
            return self.const(a.width, 0 if op == "and" else -1)
        # Masks and the merging of fields are wiring: work separately on each run of equal constant bits.
        cuts = sorted({0, a.width, *self._constant_runs(a), *self._constant_runs(b)})
        if len(cuts) > 2:
            runs = ((self.slice(a, i, j - i), self.slice(b, i, j - i)) for i, j in pairwise(cuts))
            return self.concat([self.bitwise(op, x, y) for x, y in runs])
        width = max(self.signed_bits(a), self.signed_bits(b))
        if width < a.width:
            return self.resize(
                self.bitwise(op, self.slice(a, 0, width), self.slice(b, 0, width)), a.width, True
            )
        return self.node(op, a.width, (a, b))

    @staticmethod
    def _constant_runs(x: Node) -> list[int]:
        cuts, end = [], 0
        for part in _parts(x):
            end += part.width
            if part.op == "const":
                cuts += [
                    end,
                    *(end - run.end() for run in re.finditer("0+|1+", f"{part.value:0{part.width}b}")),
                ]
        return cuts

    def arithmetic(self, op: str, a: Node, b: Node) -> Node:
        if a.op == b.op == "const":
            return self.const(a.width, _FOLD[op](a.value, b.value))
        if a.op == "const" and op != "sub":
            a, b = b, a
        if b.is_zero:
            return b if op == "mul" else a
        options = []
        for signed, bits in ((False, self.unsigned_bits), (True, self.signed_bits)):
            exact = bits(a) + bits(b) if op == "mul" else max(bits(a), bits(b)) + 1
            options.append((exact, signed or op == "sub"))
        width, signed = min(options)
        width = min(width, a.width)
        return self.resize(
            self.node(op, width, (self.slice(a, 0, width), self.slice(b, 0, width))), a.width, signed
        )

    def scale(self, x: Node, factor: int) -> Node:
        """x * factor by shifts and adds, in the non-adjacent form of the factor."""
        total = self.const(x.width, 0)
        terms = []
        for position in range(x.width):
            if factor & 1:
                digit = 2 - (factor & 3)
                factor -= digit
                terms.append(("add" if digit > 0 else "sub", self.shift_left(x, self.const(32, position))))
            factor >>= 1
        for op, term in reversed(terms):
            total = self.arithmetic(op, total, term)
        return total

    def equal(self, a: Node, b: Node) -> Node:
        if a.op == "const":
            a, b = b, a
        if a is b or a.op == "const":
            return self.true if a is b else self.false
        if b.op == "const" and (
            self.unsigned_bits(b) > self.unsigned_bits(a) or self.signed_bits(b) > self.signed_bits(a)
        ):
            return self.false
        width, _ = self._narrowest(a, b)
        a, b = self.slice(a, 0, width), self.slice(b, 0, width)
        return self.invert(self.bitwise("xor", a, b)) if width == 1 else self.node("eq", 1, (a, b))

    def less(self, a: Node, b: Node, signed: bool) -> Node:
        (a_min, a_max), (b_min, b_max) = self._bounds(a, signed), self._bounds(b, signed)
        if a_max < b_min or a_min >= b_max:
            return self.true if a_max < b_min else self.false
        if b.is_zero:
            return self.slice(a, a.width - 1, 1)
        width, extended_by_sign = self._narrowest(a, b)
        if width < a.width:
            a, b, signed = self.slice(a, 0, width), self.slice(b, 0, width), signed and extended_by_sign
        return self.node("lt", 1, (a, b), signed)

    def _bounds(self, x: Node, signed: bool) -> tuple[int, int]:
        if x.op == "const":
            return (x.signed_value, x.signed_value) if signed else (x.value, x.value)
        if signed and self.unsigned_bits(x) == x.width:
            return -1 << (self.signed_bits(x) - 1), (1 << (self.signed_bits(x) - 1)) - 1
        return 0, (1 << self.unsigned_bits(x)) - 1

    def shift_left(self, x: Node, count: Node) -> Node:
        if count.op == "const":
            zeros = min(count.value, x.width)
            return self.concat([self.const(zeros, 0), self.slice(x, 0, x.width - zeros)])
        return self.node("shl", x.width, (x, self._count(count, x)))

    def shift_right(self, x: Node, count: Node, signed: bool) -> Node:
        if count.op == "const":
            low = min(count.value, x.width - 1)
            return self.resize(self.slice(x, low, x.width - low), x.width, signed)
        signed = signed and self.unsigned_bits(x) == x.width
        narrow = self.slice(x, 0, self.signed_bits(x) if signed else self.unsigned_bits(x))
        return self.resize(
            self.node("shr", narrow.width, (narrow, self._count(count, x)), signed), x.width, signed
        )

    def _count(self, count: Node, x: Node) -> Node:
        """C++ leaves a shift by the whole width undefined, so higher bits of the count do not matter."""
        return self.slice(count, 0, min(self.unsigned_bits(count), max(1, (x.width - 1).bit_length())))

    def mux(self, select: Node, a: Node, b: Node) -> Node:
        if select.op == "const" or a is b:
            return b if select.is_zero else a
        if select.op == "not":
            return self.mux(select.args[0], b, a)
        if a.op == "mux" and a.args[0] is select:
            return self.mux(select, a.args[1], b)
        if b.op == "mux" and b.args[0] is select:
            return self.mux(select, a, b.args[2])
        if a.width == 1 and b.op == "const":
            return self.bitwise("or", self.invert(select), a) if b.value else self.bitwise("and", select, a)
        if a.width == 1 and a.op == "const":
            return self.bitwise("or", select, b) if a.value else self.bitwise("and", self.invert(select), b)
        width, signed = self._narrowest(a, b)
        if width < a.width:
            return self.resize(
                self.mux(select, self.slice(a, 0, width), self.slice(b, 0, width)), a.width, signed
            )
        return self.node("mux", width, (select, a, b))

    def split_hold(self, value: Node, held: Node) -> tuple[Node, Node]:
        """(enable, data) such that value is `enable ? data : held`."""

        @cache
        def split(node: Node) -> tuple[Node, Node]:
            if node.op != "mux":
                return self.false if node is held else self.true, node
            select, (take_a, a), (take_b, b) = node.args[0], split(node.args[1]), split(node.args[2])
            self.location = node.location
            data = b if take_a is self.false else a if take_b is self.false else self.mux(select, a, b)
            return self.mux(select, take_a, take_b), data

        return split(value)

    def pick(self, index: Node, choices: Sequence[Node]) -> Node:
        """choices[index]. Past the end, as in C++, the result is arbitrary."""
        bits = min(self.unsigned_bits(index), (len(choices) - 1).bit_length())
        choices = choices[: 1 << bits]
        if len(set(choices)) > 1 and len(choices) > 4 and all(choice.op == "const" for choice in choices):
            width, signed = self._narrowest(*choices)
            words = (self.slice(choice, 0, width) for choice in choices)
            rom = self.node("rom", width, (self.slice(index, 0, bits), *words))
            return self.resize(rom, choices[0].width, signed)
        for bit in range(bits):
            pairs = (choices[i : i + 2] for i in range(0, len(choices), 2))
            choices = [self.mux(self.slice(index, bit, 1), pair[-1], pair[0]) for pair in pairs]
        return choices[0]

    def count_ones(self, x: Node) -> Node:
        sums = [self.resize(self.slice(x, bit, 1), x.width) for bit in range(x.width)]
        while len(sums) > 1:
            sums = [*sums[2:], self.arithmetic("add", sums[0], sums[1])]
        return sums[0] if sums[0].op == "const" else self.splice(sums[0], 0, self.node("parity", 1, (x,)))
