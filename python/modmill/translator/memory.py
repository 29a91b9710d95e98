"""The variables of a running program, each scalar holding the logic that computes it.

A pointer is a 64-bit node: an object's number above an offset, or a choice among such constants.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from modmill.translator.llvm import UnsupportedError
from modmill.translator.logic import Logic, Node
from modmill.translator.source import Field

OFFSET_BITS = 32
_OFFSET = (1 << OFFSET_BITS) - 1
_FIRST = 1 << 31  # so that a pointer fills its 64 bits, and Logic does not narrow a mux of two
_FIRST_LASTING = _FIRST + (1 << 24)  # objects that outlive a call are numbered from here

# What one path through the source wrote. None is a value that was never set.
Changes = dict[int, Node | None]


@dataclass(slots=True)
class Object:
    size: int
    scalars: dict[int, int]  # size by offset; the bytes between them are padding
    name: str = ""
    fields: dict[int, Field] | None = None  # exact widths, where they are known


class Memory:
    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self.objects: dict[int, Object] = {}
        self.cells: Changes = {}
        self.journal: Changes = {}  # the value that each changed cell had when the present path began
        self.stack_top = _FIRST
        self._lasting = _FIRST_LASTING

    def allocate(self, variable: Object, lasting: bool = False) -> int:
        if lasting:
            number = self._lasting = self._lasting + 1
        else:
            number = self.stack_top = self.stack_top + 1
        self.objects[number] = variable
        return number << OFFSET_BITS

    def release(self, stack_top: int) -> None:
        for number in range(stack_top + 1, self.stack_top + 1):
            for offset in self.objects.pop(number).scalars:
                self.cells.pop(number << OFFSET_BITS | offset, None)
                self.journal.pop(number << OFFSET_BITS | offset, None)
        self.stack_top = stack_top

    def set(self, address: int, value: Node | None) -> None:
        if address not in self.journal:
            self.journal[address] = self.cells.get(address)
        self.cells[address] = value

    def rewind(self) -> Changes:
        """Undo what the present path wrote, and return it."""
        changes = {address: self.cells[address] for address in self.journal}
        self.cells.update(self.journal)
        self.journal = {}
        return changes

    def merge(self, select: Node, taken: Changes, other: Changes) -> Changes:
        merged = {}
        for address in taken | other:
            before = self.cells.get(address)
            a, b = taken.get(address, before), other.get(address, before)
            merged[address] = self._logic.mux(select, a, b) if a and b and a is not b else a or b
            self._name(address, merged[address])
        return merged

    # Pointers

    def follow(self, pointer: Node, visit: Callable[[int], Node]) -> Node:
        """visit(address) for the address that the pointer holds."""
        if pointer.op == "const":
            return visit(pointer.value)
        if pointer.op == "element":
            return self._logic.pick(pointer.args[0], [self.follow(p, visit) for p in pointer.args[1:]])
        select, a, b = self._either(pointer)
        return self._logic.mux(select, self.follow(a, visit), self.follow(b, visit))

    def targets(self, pointer: Node) -> Iterator[tuple[Node, int]]:
        """Each address that the pointer may hold, and the condition under which it does."""
        logic = self._logic
        if pointer.op == "const":
            yield logic.true, pointer.value
            return
        if pointer.op == "element":
            index, *choices = pointer.args
            cases = [(logic.equal(index, logic.const(index.width, i)), p) for i, p in enumerate(choices)]
        else:
            select, a, b = self._either(pointer)
            cases = [(select, a), (logic.invert(select), b)]
        for outer, choice in cases:
            for inner, address in self.targets(choice):
                yield logic.bitwise("and", outer, inner), address

    def offset(self, pointer: Node, distance: int) -> Node:
        if pointer.op == "const":
            return self._logic.const(64, pointer.value + distance)
        if pointer.op == "element":
            return self.element(pointer.args[0], [self.offset(p, distance) for p in pointer.args[1:]])
        select, a, b = self._either(pointer)
        return self.element(select, [self.offset(b, distance), self.offset(a, distance)])

    def element(self, index: Node, pointers: Sequence[Node]) -> Node:
        bits = min(self._logic.unsigned_bits(index), max(1, (len(pointers) - 1).bit_length()))
        return self._logic.node("element", 64, (self._logic.slice(index, 0, bits), *pointers[: 1 << bits]))

    @staticmethod
    def _either(pointer: Node) -> tuple[Node, ...]:
        if pointer.op != "mux":
            raise UnsupportedError("this pointer is not a choice among variables")
        return pointer.args

    # Loads and stores

    def load(self, pointer: Node, bits: int) -> Node:
        if pointer.op != "const":
            return self.follow(pointer, lambda address: self.load(self._logic.const(64, address), bits))
        value = self.cells.get(pointer.value)
        if value is not None and value.width >= bits:
            return self._logic.slice(value, 0, bits)
        parts = []
        for _, size, cell, skipped in self._pieces(pointer.value, -(-bits // 8)):
            value = self.cells.get(cell)
            parts.append(
                self._logic.slice(value, 8 * skipped, 8 * size) if value else self._logic.const(8 * size, 0)
            )
        return self._logic.slice(self._logic.concat(parts), 0, bits)

    def store(self, pointer: Node, value: Node) -> None:
        logic = self._logic
        value = logic.resize(value, -(-value.width // 8) * 8) if value.width % 8 else value
        if pointer.op == "const":
            self._write(pointer.value, value, logic.true)
        else:
            for condition, address in self.targets(pointer):
                self._write(address, value, condition)

    def copy(self, target: Node, source: Node, size: int) -> None:
        """Scalar by scalar, so that each keeps its own logic."""
        _, first = next(self.targets(source))
        pieces = [(start, size) for start, size, cell, _ in self._pieces(first, size) if cell]
        values = [(start, self.load(self.offset(source, start), 8 * size)) for start, size in pieces]
        for start, value in values:
            self.store(self.offset(target, start), value)

    def _write(self, address: int, value: Node, condition: Node) -> None:
        logic = self._logic
        variable = self.objects.get(address >> OFFSET_BITS)
        whole = variable is not None and variable.scalars.get(address & _OFFSET) == value.width // 8
        for start, size, cell, skipped in (
            [(0, value.width // 8, address, 0)] if whole else self._pieces(address, value.width // 8)
        ):
            if not cell or variable is None:
                continue
            new, old = logic.slice(value, 8 * start, 8 * size), self.cells.get(cell)
            bits = 8 * variable.scalars[cell & _OFFSET]
            if new.width < bits:
                new = logic.splice(old or logic.const(bits, 0), 8 * skipped, new)
            if variable.fields:
                new = logic.resize(logic.slice(new, 0, variable.fields[cell & _OFFSET].bits), bits)
            self.set(cell, logic.mux(condition, new, old) if old and condition is not logic.true else new)
            if variable.name:
                self._name(cell, new)

    def _pieces(self, address: int, size: int) -> Iterator[tuple[int, int, int, int]]:
        """Cut `size` bytes into (start, size, cell or 0 for padding, bytes of the cell before the piece)."""
        variable, first = self.objects.get(address >> OFFSET_BITS), address & _OFFSET
        if variable is None or first + size > variable.size:
            raise UnsupportedError("this access is out of bounds")
        position = first
        while position < first + size:
            scalar = next((o for o in range(position, -1, -1) if o in variable.scalars), position)
            length = min(scalar + variable.scalars.get(scalar, 0), first + size) - position
            cell = address - first + scalar if length > 0 else 0
            yield position - first, max(1, length), cell, position - scalar
            position += max(1, length)

    def _name(self, address: int, value: Node | None) -> None:
        """Logic takes the name of the first variable that holds it."""
        variable = self.objects.get(address >> OFFSET_BITS)
        if variable and variable.name and value:
            value = self._logic.core(value)
            if not value.name and value.op != "const":
                value.name = variable.name
