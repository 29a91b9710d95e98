"""Stage 2: run a function on symbols instead of numbers.

Calls are followed and loops unrolled as they come. A branch on a signal forks the path; where paths meet,
each variable on which they differ gets a multiplexer. The logic thus has the shape that the source gave it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

from modmill.translator.llvm import Function, Instruction, Operand, Program, Type, UnsupportedError
from modmill.translator.logic import Logic, Node
from modmill.translator.memory import Changes, Memory, Object
from modmill.translator.source import Source, join

MAX_ITERATIONS = 100_000  # of all the loops in one call
MAX_CONDITIONS = 4200  # that lead to one statement; above the bits of the widest integer
MAX_CALL_DEPTH = 100

# predicate: (signed, operands swapped, result inverted)
_ORDERINGS = {
    sign + name: (sign == "s", name in ("gt", "le"), name in ("ge", "le"))
    for sign in "su"
    for name in ("lt", "le", "gt", "ge")
}


@dataclass(slots=True)
class Path:
    """One way to reach a block."""

    conditions: tuple[Node, ...]
    changes: Changes
    phis: dict[str, Node]


@dataclass(slots=True)
class Frame:
    function: Function
    values: dict[str, Node]
    scope: str  # the object that it works on, which prefixes the names of its variables
    on_dsp: bool = False  # inside dsp_multiply()
    visible: bool = True  # the logic of a library function belongs to the line that calls it
    waiting: dict[int, list[Path]] = field(default_factory=dict)


class Interpreter:
    def __init__(self, program: Program, call_module: Callable[[Function, list[Node]], Node | None]) -> None:
        self.program, self.source = program, Source(program.metadata)
        self.logic = Logic()
        self.memory = Memory(self.logic)
        self.object_names: dict[tuple[int, str], str] = {}  # by address and class
        self.indexed: list[
            tuple[int, int, str]
        ] = []  # address, length and line of arrays that a signal indexes
        self._call_module = call_module
        self._stack: list[Frame] = []
        self._constants: dict[str, Node] = {}
        self._handlers: dict[str, Callable[[Instruction, list[Node]], Node | None]] = {
            "alloca": self._alloca,
            "load": lambda i, v: self.memory.load(v[0], i.operands[0].type.bits),
            "store": lambda i, v: self.memory.store(v[1], v[0]),
            "getelementptr": self._address,
            "call": self._call,
            "icmp": self._compare,
            "select": lambda i, v: self.logic.mux(*v),
            "mul": self._multiply,
            "shl": lambda i, v: self.logic.shift_left(*v),
            "lshr": lambda i, v: self.logic.shift_right(v[0], v[1], False),
            "ashr": lambda i, v: self.logic.shift_right(v[0], v[1], True),
            "sext": lambda i, v: self.logic.resize(v[0], i.operands[1].type.bits, True),
            "extractvalue": self._member,
            "insertvalue": self._member,
        }
        for opcodes, handler in (
            ("add sub", lambda i, v: self.logic.arithmetic(i.opcode, *v)),
            ("and or xor", lambda i, v: self.logic.bitwise(i.opcode, *v)),
            ("zext trunc ptrtoint inttoptr", lambda i, v: self.logic.resize(v[0], i.operands[1].type.bits)),
            ("udiv urem sdiv srem", self._divide),
        ):
            self._handlers |= dict.fromkeys(opcodes.split(), handler)

    def run(self, function: Function, arguments: Sequence[Node]) -> Node | None:
        memory, stack_top, caller = self.memory, self.memory.stack_top, self.logic.location
        if len(self._stack) > MAX_CALL_DEPTH:
            raise UnsupportedError("recursion is not hardware")
        frame = Frame(function, {}, self._stack[-1].scope if self._stack else "")
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            if "byval" in parameter.attributes:
                argument = self._copy(argument, self.program.pointee(parameter))
            frame.values[str(parameter.value)] = argument
        frame.on_dsp = "dsp_multiply" in function.name or bool(self._stack and self._stack[-1].on_dsp)
        frame.visible = not frame.on_dsp and self.source.is_kernel(function.subprogram)
        if frame.visible and "%this" in frame.values:
            key = (frame.values["%this"].value, self.source.owner(function))
            frame.scope = self.object_names.get(key, frame.scope)
        self._stack.append(frame)
        self._run_blocks(frame)
        self._stack.pop()
        memory.release(stack_top)
        self.logic.location = caller
        return frame.values.get("return")

    # Control flow. clang lays blocks out in source order, so running the earliest waiting block first
    # finishes both arms of an `if`, and every turn of a loop, before what follows them.

    def _run_blocks(self, frame: Frame) -> None:
        memory, blocks, waiting = self.memory, frame.function.blocks, frame.waiting
        callers_journal = memory.journal
        block, conditions, iterations = 0, tuple[Node, ...](), 0
        while block < len(blocks):
            exits = self._run_block(frame, blocks[block], conditions)
            iterations += any(target <= block for target, _ in exits)
            if iterations > MAX_ITERATIONS or len(conditions) > MAX_CONDITIONS:
                raise UnsupportedError(
                    "this loop has no constant bound, so it cannot be unrolled into one clock"
                )
            if len(exits) == 1 and (not waiting or exits[0][0] < min(waiting)):
                frame.values |= self._phis(frame, block, exits[0][0])
                block, conditions = exits[0]
                continue
            if not waiting and not exits:
                raise UnsupportedError("every path ends in an abort, or in no return statement")
            changes = memory.rewind() if waiting else {}
            memory.journal = {}
            for target, reasons in exits:
                waiting.setdefault(target, []).append(
                    Path(reasons, changes, self._phis(frame, block, target))
                )
            block = min(waiting)
            path = self._merge(waiting.pop(block))
            conditions = path.conditions if waiting else ()
            if not waiting:
                memory.journal = callers_journal
            for address, value in path.changes.items():
                memory.set(address, value)
            frame.values |= path.phis

    def _run_block(
        self, frame: Frame, block: list[Instruction], conditions: tuple[Node, ...]
    ) -> list[tuple[int, tuple[Node, ...]]]:
        """Returns the blocks that may follow, each with the conditions that lead there."""
        logic, values, handlers = self.logic, frame.values, self._handlers
        operands: list[Node] = []
        for instruction in block:
            if instruction.location and frame.visible:
                logic.location = instruction.location
            if instruction.opcode == "phi":
                continue
            operands = [
                values.get(operand.value) or self._constant(operand)  # type: ignore[arg-type]
                for operand in instruction.operands
                if operand.value is not None
            ]
            if handler := handlers.get(instruction.opcode):
                if result := handler(instruction, operands):
                    values[instruction.result] = result
            elif instruction.opcode not in ("br", "switch", "ret", "unreachable"):
                problem = f"the instruction `{instruction.opcode}` is not translated"
                raise UnsupportedError(instruction.words[0] if instruction.opcode == "refuse" else problem)

        last = block[-1]
        if last.opcode == "ret":
            return [(len(frame.function.blocks), conditions)]
        targets = [frame.function.labels[label] for label in last.words]
        tests = operands
        if last.opcode == "switch":
            tests, targets = (
                [logic.equal(operands[0], case) for case in operands[1:]],
                [*targets[1:], targets[0]],
            )
        exits: list[tuple[int, tuple[Node, ...]]] = []
        for test, target in zip([*tests, logic.true], targets, strict=False):
            if test is logic.true:
                return [*exits, (target, conditions)]
            if test is not logic.false:
                exits.append((target, (*conditions, test)))
                conditions = (*conditions, logic.invert(test))
        return exits

    def _phis(self, frame: Frame, block: int, target: int) -> dict[str, Node]:
        """The values that the edge carries. That out of the last block carries the function's result."""
        function, carried = frame.function, {}
        if target == len(function.blocks):
            carried["return"] = function.blocks[block][-1].operands[0]
        for phi in function.blocks[target] if target < len(function.blocks) else ():
            if phi.opcode != "phi":
                break
            carried[phi.result] = phi.operands[[function.labels[label] for label in phi.words].index(block)]
        return {
            name: frame.values.get(str(operand.value)) or self._constant(operand)
            for name, operand in carried.items()
            if operand.value is not None
        }

    def _merge(self, paths: list[Path]) -> Path:
        """Join the paths that parted last first, so that multiplexers nest as the branches did."""
        if len(paths) > 1:
            paths.sort(key=lambda path: [condition.serial for condition in path.conditions])
        stack: list[Path] = []
        for path in paths:
            while len(stack) > 1 and _shared(stack[-2], stack[-1]) >= _shared(stack[-1], path):
                stack.append(self._join(stack.pop(), stack.pop()))
            stack.append(path)
        return reduce(self._join, reversed(stack))

    def _join(self, b: Path, a: Path) -> Path:
        logic, shared = self.logic, _shared(a, b)
        when_a, when_b = (
            reduce(lambda x, y: logic.bitwise("and", x, y), path.conditions[shared:], logic.true)
            for path in (a, b)
        )
        select = when_a
        if when_a is not logic.true and b.conditions[shared : shared + 1] == (
            logic.invert(a.conditions[shared]),
        ):
            select = a.conditions[shared]
        either = logic.bitwise("or", when_a, when_b)
        return Path(
            a.conditions[:shared] + (() if either is logic.true else (either,)),
            self.memory.merge(select, a.changes, b.changes),
            {name: logic.mux(select, value, b.phis[name]) for name, value in a.phis.items()},
        )

    # Instructions

    def _constant(self, operand: Operand) -> Node:
        value = operand.value
        if isinstance(value, int):
            return self.logic.const(operand.type.bits, value)
        if isinstance(value, Instruction):
            return self._address(value, [self._constant(part) for part in value.operands[1:]])
        if isinstance(value, tuple):
            parts = (
                self._constant(part).value << 8 * operand.type.member(i)[0] for i, part in enumerate(value)
            )
            return self.logic.const(operand.type.bits, sum(parts))
        if value is None or value[0] != "@":
            raise UnsupportedError("this value is not an integer, a struct or an array")
        if value not in self._constants:
            table = self.program.constant(value)
            address = self.memory.allocate(Object(table.type.size, table.type.scalars), lasting=True)
            bits = self._constant(table).value
            for offset, size in table.type.scalars.items():  # not on any one path, so not in the journal
                self.memory.cells[address + offset] = self.logic.const(8 * size, bits >> 8 * offset)
            self._constants[value] = self.logic.const(64, address)
        return self._constants[value]

    def _alloca(self, instruction: Instruction, count: list[Node]) -> Node:
        if count:
            raise UnsupportedError("an array needs a constant length")
        frame, kind = self._stack[-1], instruction.operands[0].type
        name = frame.function.variables.get(instruction.result) if frame.visible else None
        variable = Object(kind.size, kind.scalars, join(frame.scope, self.source.name(name)) if name else "")
        return self.logic.const(64, self.memory.allocate(variable))

    def _copy(self, pointer: Node, kind: Type) -> Node:
        copy = self.logic.const(64, self.memory.allocate(Object(kind.size, kind.scalars)))
        self.memory.copy(copy, pointer, kind.size)
        return copy

    def _address(self, instruction: Instruction, operands: list[Node]) -> Node:
        memory, kind, (pointer, first, *indices) = self.memory, instruction.operands[0].type, operands
        if first.op != "const":
            raise UnsupportedError(
                "a signal may index an array, but not a pointer; pass the array by reference"
            )
        distance = first.signed_value * kind.size
        for index in indices:
            if index.op == "const":
                offset, kind = kind.member(index.signed_value)
                distance += offset
                continue
            self.indexed.append(
                (next(memory.targets(pointer))[1] + distance, kind.count, self.logic.location)
            )
            pointer = memory.element(
                index, [memory.offset(pointer, kind.member(i)[0]) for i in range(kind.count)]
            )
            kind = kind.member(0)[1]
        return memory.offset(pointer, distance) if distance else pointer

    def _member(self, instruction: Instruction, operands: list[Node]) -> Node:
        low, kind = 0, instruction.operands[0].type
        for index in instruction.words:
            offset, kind = kind.member(int(index))
            low += 8 * offset
        if instruction.opcode == "insertvalue":
            return self.logic.splice(operands[0], low, operands[1])
        return self.logic.slice(operands[0], low, kind.bits)

    def _compare(self, instruction: Instruction, operands: list[Node]) -> Node:
        (a, b), predicate = operands, instruction.words[0]
        if predicate in ("eq", "ne"):
            result, inverted = self.logic.equal(a, b), predicate == "ne"
        else:
            signed, swapped, inverted = _ORDERINGS[predicate]
            result = self.logic.less(b, a, signed) if swapped else self.logic.less(a, b, signed)
        return self.logic.invert(result) if inverted else result

    def _multiply(self, _: Instruction, operands: list[Node]) -> Node:
        """Outside dsp_multiply(), a constant factor becomes shifts and adds."""
        a, b = sorted(operands, key=lambda operand: operand.op == "const")
        if b.op == "const" and a.op != "const" and not self._stack[-1].on_dsp:
            return self.logic.scale(a, b.signed_value)
        return self.logic.arithmetic("mul", *operands)

    def _divide(self, instruction: Instruction, operands: list[Node]) -> Node:
        logic, (a, b), signed = self.logic, operands, instruction.opcode[0] == "s"
        x, y = (a.signed_value, b.signed_value) if signed else (a.value, b.value)
        if a.op == b.op == "const" and y != 0:
            quotient = abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)
            return logic.const(a.width, quotient if "div" in instruction.opcode else x - quotient * y)
        if b.op != "const" or y <= 0 or y & (y - 1) or (signed and logic.unsigned_bits(a) == a.width):
            raise UnsupportedError("only an unsigned value and a constant power of two can be divided")
        if "div" in instruction.opcode:
            return logic.shift_right(a, logic.const(32, y.bit_length() - 1), False)
        return logic.bitwise("and", a, logic.const(a.width, y - 1))

    def _call(self, instruction: Instruction, arguments: list[Node]) -> Node | None:
        name = instruction.words[0]
        if not name.startswith("@llvm."):
            function = self.program.function(name)
            return (
                self._call_module(function, arguments) if function.section else self.run(function, arguments)
            )
        intrinsic = name.split(".")[1]
        if intrinsic in ("memcpy", "memmove", "memset") and arguments[2].op == "const":
            target, source, size = arguments[0], arguments[1], arguments[2].value
            if intrinsic != "memset":
                self.memory.copy(target, source, size)
            elif size:
                self.memory.store(target, self.logic.concat([source] * size))
            return None
        if intrinsic == "ctpop":
            return self.logic.count_ones(arguments[0])
        if intrinsic == "expect":
            return arguments[0]
        raise UnsupportedError(f"{name[1:]} is not translated with these arguments")


def _shared(a: Path, b: Path) -> int:
    pairs = list(zip(a.conditions, b.conditions, strict=False))
    return next((i for i, (x, y) in enumerate(pairs) if x is not y), len(pairs))
