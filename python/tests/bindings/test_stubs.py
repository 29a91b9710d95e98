"""The stub and the lazy exports name what is really there, and all of it is documented."""

import ast
import inspect
from pathlib import Path

import modmill
from modmill import _native, bindings


def public(names):
    return {name for name in names if not name.startswith("_")}


def declared(node):
    return {item.name: item for item in node.body if isinstance(item, ast.FunctionDef | ast.ClassDef)}


def test_the_stub_matches_the_extension():
    stub = declared(ast.parse(Path(modmill.__file__).with_name("_native.pyi").read_text()))
    assert public(stub) == public(vars(_native))
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert public(declared(node)) == public(vars(getattr(_native, name))), name


def test_exports_are_documented():
    assert modmill.__all__ == bindings.__all__
    for name in modmill.__all__:
        exported = getattr(modmill, name)
        assert exported.__doc__, name
        for member_name in public(vars(exported)):
            member = getattr(exported, member_name)
            if inspect.isroutine(member) or isinstance(member, property):
                assert member.__doc__, f"{name}.{member_name}"
