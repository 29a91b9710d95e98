"""Checks on where each pragma stands and what it names. Vitis drops a misplaced one with only a warning."""

from __future__ import annotations

import re
from collections.abc import Iterator

from modmill.lint.finding import Finding
from modmill.lint.pragmas import Pragma
from modmill.lint.program import TOP, Program
from modmill.lint.syntax_tree import FUNCTIONS, LOOPS, Node

_FUNCTION_BODIES = (*FUNCTIONS, "LambdaExpr")
_OWNERS = {
    "UNROLL": (LOOPS, "a loop"),
    "LOOP_TRIPCOUNT": (LOOPS, "a loop"),
    "INLINE": (_FUNCTION_BODIES, "a function"),
    "INTERFACE": (_FUNCTION_BODIES, "a function"),
    "PIPELINE": (LOOPS + _FUNCTION_BODIES, "a loop or function"),
    "DATAFLOW": (LOOPS + _FUNCTION_BODIES, "a loop or function"),
}
_CONFLICTS = (
    ("PIPELINE", "DATAFLOW"),
    ("PIPELINE", "UNROLL"),
    ("PIPELINE", "INLINE"),
    ("DATAFLOW", "INLINE"),
)
_SUBJECT_TYPES = {
    "ARRAY_PARTITION": (r"\]$|\*$", "an array"),
    "BIND_STORAGE": (r"\]$|\*$|\bstream<", "an array or stream"),
    "STREAM": (r"\]$|\bstream<", "an array or stream"),
}


def _scope_problems(program: Program, marker: Node, pragma: Pragma) -> Iterator[str]:
    block = marker.parent
    if block is None or block.parent is None or block.kind != "CompoundStmt":
        yield "must stand inside the braces that it governs"
        return
    if pragma.name in _OWNERS:
        kinds, description = _OWNERS[pragma.name]
        if block.parent.kind not in kinds:
            yield f"must stand directly in the body of {description}"
        if pragma.name != "INTERFACE" and program.directive(block, pragma.name) is not pragma:
            yield "is given twice"
    if pragma.name == "INTERFACE" and block.parent.name != TOP:
        yield "belongs in the top function"
    for name, other in _CONFLICTS:
        rival = program.directive(block, other) if pragma.name == name else None
        if rival and "off" not in pragma and "off" not in rival and "factor" not in rival:
            yield f"and {other} exclude each other"
    if (
        pragma.name in ("PIPELINE", "DATAFLOW")
        and block.parent.kind in LOOPS
        and block.parent in program.pipelined
    ):
        yield "has no effect: a pipeline around this loop unrolls it"


def _subject_problems(program: Program, marker: Node, pragma: Pragma) -> Iterator[str]:
    if "function" in pragma:
        name = re.split(r"\W+", pragma.options["instances"].partition("<")[0])[-1]
        if not any(function.name == name for _, function in program.calls(program.running)):
            yield f"names {name}, which nothing calls"
    if not pragma.subject:
        return
    subject = marker.children[-1].bare()
    variable = program.declarations.get(subject.reference)
    if pragma.name == "INTERFACE":
        if variable is None or variable.kind != "ParmVarDecl":
            yield f"names {pragma.subject}, which is no argument"
        elif "m_axi" in pragma and "*" not in subject.type:
            yield f"m_axi names {pragma.subject}, which is no pointer"
    pattern, description = _SUBJECT_TYPES.get(pragma.name, ("", ""))
    if not re.search(pattern, subject.type):
        yield f"names {pragma.subject}, which is not {description}"


def pragmas(program: Program) -> Iterator[Finding]:
    for marker, pragma in program.pragmas.items():
        problems = list(_scope_problems(program, marker, pragma))
        if marker in program.running:  # elsewhere types may still depend on a template's parameters
            problems += _subject_problems(program, marker, pragma)
        yield from (Finding(marker.place, f"{pragma.name} {problem}") for problem in problems)


def _outside_canonical_form(program: Program, statement: Node) -> Iterator[Node]:
    if statement in program.pragmas or statement.kind in ("DeclStmt", "NullStmt"):
        return
    if statement.kind in ("CompoundStmt", "LabelStmt"):
        for child in statement.children:
            yield from _outside_canonical_form(program, child)
    elif statement.kind in LOOPS and program.is_unrolled(statement.children[-1]):
        yield from _outside_canonical_form(program, statement.children[-1])
    elif not program.callee(statement.bare()) or statement.type != "void":
        yield statement


def dataflow(program: Program) -> Iterator[Finding]:
    for region in program.running:
        if program.directive(region, "DATAFLOW"):
            for statement in _outside_canonical_form(program, region):
                yield Finding(
                    statement.place, "a DATAFLOW region holds only declarations and calls of void tasks"
                )


CHECKS = (pragmas, dataflow)
