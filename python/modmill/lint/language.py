"""Checks for C++ that compiles, but that Vitis cannot synthesize or cannot run at one iteration a clock."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from modmill.lint.finding import Finding
from modmill.lint.program import Program, count_of
from modmill.lint.syntax_tree import FUNCTIONS, LOOPS, Node

_REFUSED_NODES = {
    "CXXNewExpr": "new: hardware has no heap",
    "CXXDeleteExpr": "delete: hardware has no heap",
    "CXXReinterpretCastExpr": "reinterpret_cast: Vitis refuses pointer casts",
    "GotoStmt": "goto: it can form a loop without a bound",
    "GCCAsmStmt": "inline assembly",
}
_REFUSED_TYPES = {
    r"\*\s*(const\s*)?\*": "a pointer to a pointer",
    r"\*\s*(const\s*)?\)\s*\(": "a function pointer",
    r"\b(float|double)\b": "floating point",
}
_LIBRARY_FUNCTIONS = re.compile(
    r"operator\W+|move|forward|swap|min|max|__builtin_memcpy"
)  # the last copies structs


def constructs(program: Program) -> Iterator[Finding]:
    for node in program.tree.walk():
        if node.kind in _REFUSED_NODES:
            yield Finding(node.place, _REFUSED_NODES[node.kind])
        if node.fields.get("virtual"):
            yield Finding(node.place, f"{node.name} is virtual")
    for node in program.running:
        if node.kind in ("VarDecl", "ParmVarDecl", "MemberExpr"):
            for pattern, what in _REFUSED_TYPES.items():
                if re.search(pattern, node.type):
                    yield Finding(node.place, f"{node.name} is {what}")
        # Code outside the namespace is not in the tree, so this also keeps it from escaping the other checks.
        target = node.fields.get("referencedDecl")
        is_foreign = target and target.kind == "FunctionDecl" and node.reference not in program.declarations
        if target and is_foreign and not _LIBRARY_FUNCTIONS.fullmatch(target.name):
            yield Finding(
                node.place, f"{target.name} is not defined in namespace modmill: no heap, no system calls"
            )


def recursion(program: Program) -> Iterator[Finding]:
    graph = {
        function: {callee for _, callee in program.calls(program.code(function))}
        for function in sorted(program.running, key=lambda node: node.place)
        if function.kind in FUNCTIONS
    }
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle: list[Node] = error.args[1][::-1]
            first = min(cycle, key=lambda function: function.place)
            yield Finding(first.place, "recursion: " + " calls ".join(function.name for function in cycle))
            graph[cycle[0]].remove(cycle[1])


def loops(program: Program) -> Iterator[Finding]:
    for loop in program.running:
        if loop.kind not in LOOPS or program.is_fixed(loop):
            continue
        body = loop.children[-1]
        if count_of(loop) is None:
            yield Finding(
                loop.place, "unbounded loop: write a for loop whose header alone steps a counter to a limit"
            )
        elif loop in program.pipelined or program.is_unrolled(body):
            yield Finding(
                loop.place, "this loop is unrolled, by UNROLL or a PIPELINE, but its bound is not constant"
            )
        elif not program.directive(body, "LOOP_TRIPCOUNT"):
            yield Finding(loop.place, "a loop with a run-time bound needs LOOP_TRIPCOUNT")


def arithmetic(program: Program) -> Iterator[Finding]:
    allowed = program.reach(
        function for _, function in program.calls(program.clocked) if function.name == "dsp_multiply"
    )
    for node in program.clocked - allowed:
        if len(node.operands) != 2:
            continue
        if node.operator in ("*", "*=") and not any(map(program.is_constant, node.operands)):
            yield Finding(node.place, "a core multiplies two signals only through dsp_multiply")
        if node.operator in ("/", "/=", "%", "%=") and not program.is_constant(node.operands[1]):
            yield Finding(node.place, "a core cannot divide by a signal in one clock")


def _is_folded(program: Program, table: Node) -> bool:
    """Whether this use of an array reads a constant table at a constant index."""
    use = table
    while use.parent and use.parent.kind in ("ImplicitCastExpr", "ParenExpr", "ArraySubscriptExpr"):
        use = use.parent
    return program.is_constant(use)


def arrays(program: Program) -> Iterator[Finding]:
    """Left alone, an array becomes a RAM with two ports, and the pipeline waits for them."""
    split: dict[Node, set[str]] = defaultdict(set)  # dimensions that are dealt with; 0 is all
    for block, pragma in program.pragmas.items():
        if block not in program.running:
            continue
        if pragma.name == "BIND_STORAGE" or (pragma.name == "ARRAY_PARTITION" and "factor" not in pragma):
            for subject in program.subjects(block.children[-1]):
                split[subject].add("0" if pragma.name == "BIND_STORAGE" else pragma.options.get("dim", "1"))
    for use in program.clocked:
        array = program.declarations.get(use.reference)
        shape = re.search(r"(?<!\))(\[\d+\])+$", use.type)
        if array is None or shape is None or array.type.count("&)") or _is_folded(program, use):
            continue
        dimensions = {str(dimension + 1) for dimension in range(shape[0].count("["))}
        if "0" not in split[array] and not dimensions <= split[array]:
            fix = f"ARRAY_PARTITION variable={array.name} complete" + (
                " dim=0" if len(dimensions) > 1 else ""
            )
            yield Finding(array.place, f"{array.name} would become a RAM: it needs {fix}, or BIND_STORAGE")


CHECKS = (constructs, recursion, loops, arithmetic, arrays)
