"""Which checks run on which builds of a kernel."""

from __future__ import annotations

import tempfile
from pathlib import Path

from modmill import catalogue
from modmill.lint import compiler, language, placement
from modmill.lint.directives import Copy
from modmill.lint.finding import Finding
from modmill.lint.program import Program


def check_build(copy: Copy, header_folder: Path, whole: bool = True) -> set[Finding]:
    """Compile one build and, if ``whole``, check its syntax tree too."""
    errors, tree = compiler.parse(copy, catalogue.KERNELS / "standin", header_folder, dump=whole)
    if tree is None:
        return set(errors)
    program = Program(tree, copy.pragmas)
    return {finding for check in language.CHECKS + placement.CHECKS for finding in check(program)}


def check_kernel(kernel: str) -> set[Finding]:
    """Every finding in one kernel and in the shared source as that kernel uses it."""
    entry = catalogue.load()[kernel]
    # Small builds reach every mode with a small tree. Real ones can differ only in their widths and counts.
    small = catalogue.test_builds(kernel)
    real = [catalogue.resolve(kernel, width, "vitis") for width in entry["builds"]]
    with tempfile.TemporaryDirectory(prefix="modmill-lint-") as temporary:
        copy = Copy(catalogue.KERNELS, kernel, Path(temporary) / "kernels")
        header_folder = Path(temporary) / "build"
        findings = set(copy.findings)
        for build in dict.fromkeys(real + small[::-1]):
            catalogue.write_header(build, header_folder)
            findings |= check_build(copy, header_folder, whole=build in small)
        findings.update(compiler.tidy(catalogue.KERNELS, header_folder))
    return findings
