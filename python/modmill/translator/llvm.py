"""Stage 1: read the text of clang's unoptimised LLVM IR. Functions are parsed when first called."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

_TOKEN = re.compile(r'[c%@]?"[^"]*"|[%@!#]?[-\w.$]+|<\{|\}>|\S')
_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_CONSTANT_WORDS = {"true": 1, "false": 0, "null": 0, "zeroinitializer": 0, "undef": 0, "poison": 0}
_OPENING, _CLOSING = {"(", "[", "{", "<{"}, {")", "]", "}", "}>"}


class TranslationError(ValueError):
    """Source that has no meaning as clocked hardware. The message starts with its file and line."""


class UnsupportedError(Exception):
    """The same, raised by a stage that does not know the line."""


@dataclass(frozen=True, eq=False)
class Type:
    """A type as x86-64 lays it out. Sizes and offsets are in bytes."""

    bits: int
    size: int
    align: int
    members: tuple[tuple[int, Type], ...] = ()
    element: Type | None = None
    count: int = 0

    def member(self, index: int) -> tuple[int, Type]:
        return (index * self.element.size, self.element) if self.element else self.members[index]

    @cached_property
    def scalars(self) -> dict[int, int]:
        """The size of each scalar by its offset. clang stores a wide _BitInt as an array of bytes."""
        wide_integer = self.element is not None and self.element.size == 1 and self.count > 16
        if wide_integer or not (self.members or self.element):
            return {0: self.size}
        parts = map(self.member, range(self.count or len(self.members)))
        return {
            start + offset: size for start, part in parts for offset, size in part.scalars.items() if size
        }


_POINTER = Type(64, 8, 8)


@dataclass(slots=True, eq=False)
class Operand:
    """Its value is a name such as %sum or @table, a number, an aggregate's members, or a constant address."""

    type: Type
    value: str | int | tuple[Operand, ...] | Instruction | None
    attributes: list[str]

    @property
    def is_pointer(self) -> bool:
        return self.type is _POINTER


@dataclass(slots=True, eq=False)
class Instruction:
    opcode: str
    operands: list[Operand]
    words: list[str]  # a comparison's predicate, a branch's labels, a call's function, member numbers
    result: str = ""
    location: str = ""  # a DILocation


@dataclass
class Function:
    name: str
    returns: Type
    parameters: list[Operand]
    section: str
    subprogram: str  # a DISubprogram, or "" in the stand-in for ap_int.h
    blocks: list[list[Instruction]] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)  # the DILocalVariable at each address


def _split(tokens: list[str]) -> list[list[str]]:
    """Cut at the commas that no bracket encloses."""
    groups: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in _OPENING) - (token in _CLOSING)
        if token == "," and depth == 0:
            groups.append([])
        else:
            groups[-1].append(token)
    return groups if tokens else []


def _closing(tokens: list[str], start: int) -> int:
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position] in _OPENING) - (tokens[position] in _CLOSING)
        if depth == 0:
            return position
    raise UnsupportedError("unbalanced brackets in clang's output")


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


class Program:
    """One translation unit."""

    def __init__(self, text: str) -> None:
        self.metadata: dict[str, str] = dict(re.findall(r"^(!\d+) = (.*)", text, re.M))
        self.globals: dict[str, str] = dict(re.findall(rf"^(@{_NAME}) = (.*)", text, re.M))
        self._structs: dict[str, str] = dict(re.findall(rf"^(%{_NAME}) = type (.*)", text, re.M))
        definitions = re.finditer(
            rf"^define ([^@\n]*)(@{_NAME})(\(.*) \{{\n((?:[^}}].*\n|\n)*?)\}}", text, re.M
        )
        self._bodies = {match[2]: (match[1], match[3], match[4]) for match in definitions}
        self._functions: dict[str, Function] = {}
        self._types: dict[str, Type] = {"ptr": _POINTER, "void": Type(0, 0, 1)}

    def function(self, name: str) -> Function:
        if name not in self._functions:
            if name not in self._bodies:
                raise UnsupportedError(f"{name.lstrip('@')} has no body that could become hardware")
            self._functions[name] = self._parse_function(name, *self._bodies[name])
        return self._functions[name]

    def constant(self, name: str) -> Operand:
        tokens = _split(_TOKEN.findall(self.globals.get(name, "")))
        if not tokens or "constant" not in tokens[0] or "external" in tokens[0]:
            raise UnsupportedError(
                f"{name[1:]} is a global or static variable; make it a member, or constexpr"
            )
        return self._operand(tokens[0])

    def pointee(self, parameter: Operand) -> Type:
        """T of `ptr byval(T)`."""
        return self._operand(parameter.attributes[parameter.attributes.index("byval") + 2 :]).type

    def _parse_function(self, name: str, result: str, header: str, body: str) -> Function:
        tokens = _TOKEN.findall(header)
        section = re.search(r'section "(\w+)"', header)
        function = Function(
            name,
            self._operand(_TOKEN.findall(result)).type,
            [self._operand(group) for group in _split(tokens[1 : _closing(tokens, 0)])],
            section[1] if section else "",
            tokens[-1] if "!dbg" in tokens else "",
        )
        for line in re.sub(r"\n +(i\d+ -?\w+, label|\])", r" \1", body).splitlines():  # a switch on one line
            if line.startswith("    #dbg"):
                address, variable = line.split(", ")[:2]
                function.variables[address.split()[-1]] = variable
            elif line.startswith(" "):
                function.blocks[-1].append(self._parse_line(line))
            elif line:
                function.labels["%" + line.partition(":")[0]] = len(function.blocks)
                function.blocks.append([])
        return function

    def _parse_line(self, line: str) -> Instruction:
        location = re.search(r"!dbg (!\d+)", line)
        tokens = _TOKEN.findall(re.split(r", (?:align \d|!)", line, maxsplit=1)[0])
        result, tokens = (tokens[0], tokens[2:]) if tokens[1:2] == ["="] else ("", tokens)
        try:
            instruction = self._instruction(tokens[0], tokens[1:])
        except UnsupportedError as error:  # matters only if the line is reached
            instruction = Instruction("refuse", [], [str(error)])
        instruction.result, instruction.location = result, location[1] if location else ""
        return instruction

    def _instruction(self, opcode: str, tokens: list[str]) -> Instruction:
        words: list[str] = []
        if opcode == "call":
            start = next((i for i, token in enumerate(tokens) if token[0] == "@"), None)
            if start is None or tokens[start + 1] != "(":
                raise UnsupportedError("a call through a pointer or a virtual function is not hardware")
            words, tokens = [tokens[start]], tokens[start + 2 : _closing(tokens, start + 1)]
        elif opcode in ("br", "switch"):
            words = [tokens[i + 1] for i, token in enumerate(tokens) if token == "label"]
            pairs = [tokens[i : i + 2] for i, token in enumerate(tokens) if re.fullmatch(r"i\d+", token)]
            return Instruction(opcode, [self._operand(pair) for pair in pairs], words)
        elif opcode == "phi":
            groups = [tokens[i + 1 : i + 4] for i, token in enumerate(tokens) if token == "["]
            operands = [self._operand([tokens[0], group[0]]) for group in groups]
            return Instruction(opcode, operands, [group[2] for group in groups])
        elif opcode == "icmp":
            words, tokens = tokens[:1], tokens[1:]
        groups = _split(["," if token == "to" else token for token in tokens])
        if opcode in ("extractvalue", "insertvalue"):
            values = 1 if opcode == "extractvalue" else 2
            groups, words = groups[:values], [group[0] for group in groups[values:]]
        operands = []
        for group in groups:  # the second operand of `add i8 %a, %b` takes the type of the first
            bare = len(group) == 1 and self._type_at(group, 0) is None
            operands.append(
                Operand(operands[0].type, self._value(group), []) if bare else self._operand(group)
            )
        return Instruction(opcode, operands, words)

    def _operand(self, tokens: list[str]) -> Operand:
        for start in range(len(tokens)):
            if found := self._type_at(tokens, start):
                rest = tokens[found[1] :]
                return Operand(found[0], self._value(rest), rest)
        raise UnsupportedError(f"the type in `{' '.join(tokens)}` is not an integer, a struct or an array")

    def _value(self, tokens: list[str]) -> str | int | tuple[Operand, ...] | Instruction | None:
        last = tokens[-1] if tokens else ""
        if "getelementptr" in tokens and last == ")":
            start = tokens.index("(", tokens.index("getelementptr"))
            return self._instruction("getelementptr", tokens[start + 1 : -1])
        if last in _CLOSING and last != ")":
            return tuple(map(self._operand, _split(tokens[1:-1])))
        if last.startswith('c"'):
            text = re.sub(r"\\(\\|..)", lambda m: "\\" if m[1] == "\\" else chr(int(m[1], 16)), last[2:-1])
            return int.from_bytes(text.encode("latin-1"), "little")
        if last[:1] in ("%", "@"):
            return last
        return int(last) if re.fullmatch(r"-?\d+", last) else _CONSTANT_WORDS.get(last)

    def _type_at(self, tokens: list[str], start: int) -> tuple[Type, int] | None:
        """The type that starts there, if one does, and the position after it."""
        token = tokens[start]
        if token in ("float", "double", "x86_fp80", "<"):
            raise UnsupportedError("floating point and vector types are not translated")
        end = _closing(tokens, start) + 1 if token in ("[", "{", "<{") else start + 1
        key = " ".join(tokens[start:end])
        if key not in self._types:
            if token in self._structs:
                self._types[key] = self._operand(_TOKEN.findall(self._structs[token])).type
            elif re.fullmatch(r"i\d+", token):
                size = -(-int(token[1:]) // 8)
                align = min(1 << (size - 1).bit_length(), 16)
                self._types[key] = Type(int(token[1:]), _round_up(size, align), align)
            elif token == "[":
                count, element = int(tokens[start + 1]), self._operand(tokens[start + 3 : end - 1]).type
                size = count * element.size
                self._types[key] = Type(8 * size, size, element.align, (), element, count)
            elif end > start + 1:
                parts = [self._operand(group).type for group in _split(tokens[start + 1 : end - 1])]
                self._types[key] = _struct(parts, packed=token == "<{")
            else:
                return None
        return self._types[key], end


def _struct(parts: list[Type], packed: bool) -> Type:
    members, size = [], 0
    for part in parts:
        size = _round_up(size, 1 if packed else part.align)
        members.append((size, part))
        size += part.size
    align = 1 if packed else max((part.align for part in parts), default=1)
    return Type(8 * _round_up(size, align), _round_up(size, align), align, tuple(members))
