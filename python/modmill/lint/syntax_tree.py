"""clang's syntax tree of the namespace ``modmill`` and the top function, template instances included."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from modmill.lint.finding import Place

DUMP_FLAGS = ("-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=modmill")
FUNCTIONS = ("FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl", "CXXConversionDecl")
CALLS = ("CallExpr", "CXXMemberCallExpr", "CXXOperatorCallExpr")
LOOPS = ("ForStmt", "CXXForRangeStmt", "WhileStmt", "DoStmt")

_WRAPPERS = (
    "ImplicitCastExpr",
    "ParenExpr",
    "MaterializeTemporaryExpr",
    "ExprWithCleanups",
    "CStyleCastExpr",
)
_NOWHERE = Place("", 0)


class Node:
    """``kind`` is clang's class name, or empty for a part that a statement leaves out."""

    __slots__ = ("children", "fields", "kind", "parent", "place")

    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.kind: str = fields.get("kind", "")
        self.place: Place = fields.get("loc") or fields.get("range") or _NOWHERE
        self.parent: Node | None = None
        inner = fields.get("inner") or fields.get("array_filler") or ()
        self.children: list[Node] = [child or Node({}) for child in inner]
        for child in self.children:
            child.parent = self

    @property
    def name(self) -> str:
        return str(self.fields.get("name", ""))

    @property
    def type(self) -> str:
        names = self.fields.get("type", {})
        return str(names.get("desugaredQualType") or names.get("qualType", ""))

    @property
    def reference(self) -> str | None:
        """The id of the declaration that this expression names."""
        if self.kind == "DeclRefExpr":
            return str(self.fields["referencedDecl"].fields["id"])
        return self.fields.get("referencedMemberDecl")

    @property
    def operator(self) -> str | None:
        """The symbol of a built-in or overloaded operator."""
        if self.kind == "CXXOperatorCallExpr":
            return str(self.children[0].bare().fields["referencedDecl"].name.removeprefix("operator"))
        return self.fields.get("opcode")

    @property
    def operands(self) -> list[Node]:
        return self.children[1:] if self.kind in CALLS else self.children

    def bare(self) -> Node:
        """This expression without brackets and implicit conversions."""
        return self.children[0].bare() if self.kind in _WRAPPERS else self

    def walk(self, skip: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
        """This node and all below it, less the subtrees that ``skip`` accepts."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += (child for child in reversed(node.children) if not skip(child))


def load(dump: str, folder: str) -> Node:
    """Parse clang's output, a run of JSON objects. Places become relative to ``folder``."""
    file, line = "", 0

    def convert(fields: dict[str, Any]) -> Any:
        nonlocal file, line
        if "offset" in fields:  # a location gives only what changed since the one before it
            if "file" in fields:
                file = fields["file"].removeprefix(folder + "/")
            line = fields.get("line", line)
            return Place(file, line)
        if "kind" in fields:
            return Node(fields)
        return fields.get("expansionLoc", fields.get("begin", fields))

    decoder = json.JSONDecoder(object_hook=convert)
    roots = []
    end = 0
    while (start := dump.find("{", end)) >= 0:
        root, end = decoder.raw_decode(dump, start)
        roots.append(root)
    return Node({"kind": "TranslationUnitDecl", "inner": roots})
