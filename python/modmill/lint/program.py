"""What synthesis sees of one build: the code that runs, its pipelines, and which values are constant."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from modmill.lint.finding import Place
from modmill.lint.pragmas import Pragma
from modmill.lint.syntax_tree import CALLS, FUNCTIONS, Node

TOP = "modmill_kernel"

_CONSTANTS = ("ConstantExpr", "SubstNonTypeTemplateParmExpr", "UnaryExprOrTypeTraitExpr", "SizeOfPackExpr")
_NO_CODE = ("StaticAssertDecl", "TypeAliasDecl", "TypedefDecl", "CXXRecordDecl", "LambdaExpr", *_CONSTANTS)
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^=", "++", "--")


@dataclass(frozen=True)
class Count:
    """The header of a ``for`` loop whose counter moves towards a limit."""

    counter: Node
    limits: list[Node]  # it stops at the first one reached
    step: list[Node]  # empty for ++ and --


def _conjuncts(condition: Node) -> Iterator[Node]:
    if condition.bare().operator == "&&":
        for side in condition.bare().operands:
            yield from _conjuncts(side)
    else:
        yield condition.bare()


def _writes(code: Node, variable: Node) -> list[Node]:
    return [
        node
        for node in code.walk()
        if node.operator in _ASSIGNMENTS and node.operands[0].bare().reference == variable.fields["id"]
    ]


def _mentions(code: Node, variable: Node) -> bool:
    return any(node.reference == variable.fields["id"] for node in code.walk())


def count_of(loop: Node) -> Count | None:
    """None unless the header alone declares, tests and steps a counter."""
    if loop.kind != "ForStmt":
        return None
    start, _, condition, step, body = loop.children
    for counter in start.children if start.kind == "DeclStmt" else ():
        steps = _writes(step, counter)
        limits = [
            limit
            for test in _conjuncts(condition)
            if test.operator in ("<", "<=", ">", ">=", "!=")
            for moving, limit in (test.operands, reversed(test.operands))
            if _mentions(moving, counter) and not _mentions(limit, counter)
        ]
        if limits and len(steps) == 1 and steps[0].operator != "=" and not _writes(body, counter):
            return Count(counter, limits, steps[0].operands[1:])
    return None


class Program:
    def __init__(self, tree: Node, pragmas: dict[Place, Pragma]) -> None:
        self.tree = tree
        self.declarations: dict[str | None, Node] = {}
        self.pragmas: dict[Node, Pragma] = {}  # by the block that stands for each
        self._arguments: dict[Node, list[Node]] = defaultdict(list)
        for node in tree.walk():
            if node.kind == "CompoundStmt" and node.place in pragmas:
                self.pragmas[node] = pragmas[node.place]
            elif node.kind in ("VarDecl", "ParmVarDecl", "FieldDecl") or self.body(node):
                self.declarations[node.fields["id"]] = node
                if "previousDecl" in node.fields:
                    self.declarations[node.fields["previousDecl"]] = node

        # The tree does not say which constructor an expression calls, so all that are used count as running.
        roots = [
            node
            for node in self.declarations.values()
            if node.name == TOP
            or (node.kind in ("CXXConstructorDecl", "CXXDestructorDecl") and node.fields.get("isUsed"))
            if not node.fields.get("constexpr")
        ]
        self.running = self.reach(roots)
        for call, function in self.calls(self.running):
            parameters = [child for child in function.children if child.kind == "ParmVarDecl"]
            for parameter, argument in zip(reversed(parameters), reversed(call.operands), strict=False):
                self._arguments[parameter].append(argument)

        pipelines = [node for node in self.running if self.is_pipeline(node)]
        self.pipelined = self.reach(pipelines)
        # A core's clock is the pipeline that calls step().
        self.clocked = self.reach(
            block for block in pipelines if any(f.name == "step" for _, f in self.calls(self.code(block)))
        )

    @staticmethod
    def body(function: Node) -> Node | None:
        blocks = [child for child in function.children if child.kind == "CompoundStmt"]
        return blocks[0] if function.kind in FUNCTIONS and blocks else None

    def directive(self, block: Node, name: str) -> Pragma | None:
        """The pragma of this name that stands directly in ``block``."""
        pragmas = (self.pragmas[child] for child in block.children if child in self.pragmas)
        return next((pragma for pragma in pragmas if pragma.name == name), None)

    def is_pipeline(self, block: Node) -> bool:
        pragma = self.directive(block, "PIPELINE")
        return pragma is not None and "off" not in pragma

    def is_unrolled(self, block: Node) -> bool:
        pragma = self.directive(block, "UNROLL")
        return pragma is not None and "factor" not in pragma

    def callee(self, call: Node) -> Node | None:
        """The definition of the function called, if it is the kernel's own."""
        function = self.declarations.get(call.children[0].bare().reference) if call.kind in CALLS else None
        return function if function and function.kind in FUNCTIONS else None

    def calls(self, code: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
        return ((node, function) for node in code if (function := self.callee(node)))

    def code(self, root: Node) -> Iterator[Node]:
        """The nodes under ``root`` that are left for run time."""

        def is_compile_time(node: Node) -> bool:
            if node.kind in _NO_CODE or node.fields.get("constexpr") or node.parent in self.pragmas:
                return True
            function = self.callee(node)
            return bool(function and function.fields.get("constexpr")) and self.is_constant(
                node, inlined=False
            )

        return root.walk(is_compile_time)

    def reach(self, roots: Iterable[Node]) -> set[Node]:
        """The run-time code of ``roots`` and of every function that they call."""
        reached: set[Node] = set()
        pending = list(roots)
        while pending:
            root = pending.pop()
            if root not in reached:
                code = list(self.code(root))
                reached.update(code)
                pending += (function for _, function in self.calls(code))
        return reached

    def subjects(self, expression: Node) -> list[Node]:
        """The variables or members that an expression denotes, seen through indexing and references."""
        expression = expression.bare()
        if expression.kind == "ArraySubscriptExpr":
            return self.subjects(expression.children[0])
        variable = self.declarations.get(expression.reference)
        if variable is None:
            return []
        passed = [argument for argument in self._arguments[variable] if not _mentions(argument, variable)]
        return [variable] + [subject for argument in passed for subject in self.subjects(argument)]

    def is_fixed(self, loop: Node, seen: frozenset[Node] = frozenset()) -> bool:
        """Whether a constant bounds the number of iterations."""
        count = count_of(loop)
        if count is None:
            return loop.kind == "CXXForRangeStmt"
        seen |= {count.counter}
        known = all(self.is_constant(part, seen=seen) for part in count.counter.children + count.step)
        return known and any(self.is_constant(limit, seen=seen) for limit in count.limits)

    def is_constant(self, node: Node, inlined: bool = True, seen: frozenset[Node] = frozenset()) -> bool:
        """Whether the compiler knows this value; if ``inlined``, after inlining calls and unrolling loops."""
        if node.kind in _CONSTANTS:
            return True
        if node.kind == "CXXThisExpr":
            return False
        if node.kind != "DeclRefExpr":
            return all(self.is_constant(child, inlined, seen) for child in node.children)
        variable = self.declarations.get(node.reference)
        if (
            variable is None
            or variable.kind in FUNCTIONS
            or variable.fields.get("constexpr")
            or variable in seen
        ):
            return True
        seen |= {variable}
        if variable.kind == "ParmVarDecl":
            arguments = self._arguments[variable]
            return inlined and bool(arguments) and all(self.is_constant(a, seen=seen) for a in arguments)
        if variable.type.startswith("const "):
            return all(self.is_constant(child, inlined, seen) for child in variable.children)
        loop = variable.parent.parent if variable.parent else None
        if not inlined or loop is None or loop.kind != "ForStmt":
            return False
        return not self.directive(loop.children[-1], "PIPELINE") and self.is_fixed(loop, seen)
