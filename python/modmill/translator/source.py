"""What the debug information says about the source: lines, names, and the members of classes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from modmill.translator.llvm import Function, UnsupportedError

_INTEGER = re.compile(r'"Integer<(\d+), \w+>"')  # the stand-in's ap_int and ap_uint
_ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type")
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")


@dataclass(frozen=True)
class Field:
    """A scalar inside an object: `bits` of the `size` bytes at `offset`."""

    name: str
    offset: int
    size: int
    bits: int


@dataclass(frozen=True)
class Shape:
    """An object taken apart."""

    size: int
    fields: tuple[Field, ...]
    parts: tuple[tuple[int, str, str], ...] = ()  # offset, type and name of each object inside it


def join(*names: str) -> str:
    """A Verilog name for a path such as `pes_`, `3`, `sum_`."""
    return "_".join(filter(None, (name.strip("_") for name in names)))


class Source:
    def __init__(self, metadata: dict[str, str]) -> None:
        self._metadata = metadata
        self.record = cache(self._record)
        self.shape = cache(self._shape)
        self.is_kernel = cache(self._is_kernel)

    def _record(self, key: str) -> dict[str, str]:
        return dict(re.findall(r'(\w+): ("[^"]*"|[^,)]*)', self._metadata[key]))

    def _list(self, key: str) -> list[str]:
        return re.findall(r"!\d+|null", self._metadata[key])

    def name(self, key: str) -> str:
        """Of a function, class or variable, without template arguments."""
        return self.record(key).get("name", "").strip('"').partition("<")[0]

    def line(self, key: str) -> str:
        """`file:line` of a location or a declaration."""
        record = scope = self.record(key)
        while "file" not in scope:
            scope = self.record(scope["scope"])
        return self.record(scope["file"])["filename"].strip('"') + ":" + record.get("line", "0")

    def _is_kernel(self, subprogram: str) -> bool:
        """Not the stand-in for ap_int.h, nor the C++ library."""
        return bool(subprogram) and not re.search(r"/standin/\w+\.h:|/c\+\+/", self.line(subprogram))

    def owner(self, function: Function) -> str:
        """The class of a method."""
        return self.record(function.subprogram)["scope"]

    def template_arguments(self, key: str) -> dict[str, int]:
        records = map(self.record, self._list(self.record(key)["templateParams"]))
        return {record["name"].strip('"'): int(record["value"].split()[1]) for record in records}

    def signature(self, function: Function) -> dict[str, str]:
        """The type of each named parameter, or of what it refers to, and of the result as `return`."""
        records = map(self.record, function.variables.values())
        types = {r["name"].strip('"'): r["type"] for r in records if "arg" in r and "name" in r}
        result = self._list(self.record(self.record(function.subprogram)["type"])["types"])[0]
        if result != "null" and self.record(self._plain(result)).get("tag") in _POINTERS:
            raise UnsupportedError("a module returns values, not references")
        for name, key in types.items():
            if self.record(self._plain(key)).get("tag") in _POINTERS:
                types[name] = self.record(self._plain(key))["baseType"]
        return types if result == "null" else types | {"return": result}

    def _plain(self, key: str) -> str:
        while self.record(key).get("tag") in _ALIASES:
            key = self.record(key)["baseType"]
        return key

    def _shape(self, key: str) -> Shape:
        key = self._plain(key)
        record = self.record(key)
        size = int(record.get("size", 0)) // 8
        if "encoding" in record or record["tag"] == "DW_TAG_enumeration_type":
            bits = 1 if record.get("encoding") == "DW_ATE_boolean" else 8 * size
            return Shape(size, (Field("", 0, size, bits),))
        if integer := _INTEGER.fullmatch(record.get("name", "")):
            return Shape(size, (Field("", 0, size, int(integer[1])),))
        fields: list[Field] = []
        parts = [(0, key, "")]
        for name, start, member in self._members(record):
            shape = self.shape(member)
            fields += (Field(join(name, f.name), start + f.offset, f.size, f.bits) for f in shape.fields)
            parts += ((start + offset, part, join(name, inner)) for offset, part, inner in shape.parts)
        return Shape(size, tuple(fields), tuple(parts))

    def members(self, key: str) -> dict[str, str]:
        """The type of each member of a class; nothing for other types."""
        record = self.record(self._plain(key))
        is_class = record.get("tag") in ("DW_TAG_class_type", "DW_TAG_structure_type")
        return {name: member for name, _, member in self._members(record)} if is_class else {}

    def _members(self, record: dict[str, str]) -> list[tuple[str, int, str]]:
        """Name, offset and type of each member of a class, or element of an array."""
        if record["tag"] in (*_POINTERS, "DW_TAG_union_type"):
            raise UnsupportedError("registers and ports cannot hold pointers, references or unions")
        elements = [self.record(key) for key in self._list(record["elements"])]
        if record["tag"] == "DW_TAG_array_type":
            names = [""]
            for dimension in elements:
                names = [join(name, str(i)) for name in names for i in range(int(dimension["count"]))]
            stride = self.shape(record["baseType"]).size
            return [(name, i * stride, record["baseType"]) for i, name in enumerate(names)]
        members = []
        for element in elements:
            flags, name = element.get("flags", ""), element.get("name", "").strip('"')
            if "BitField" in flags:
                raise UnsupportedError(f"{name} is a bit-field; make it an ap_uint")
            if element.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance") and "StaticMember" not in flags:
                members.append((name, int(element.get("offset", 0)) // 8, element["baseType"]))
        return members
