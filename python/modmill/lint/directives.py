"""Checks on preprocessor lines, and a copy of the source in which a compiler can see the pragmas."""

from __future__ import annotations

import re
from pathlib import Path

from modmill.lint import pragmas
from modmill.lint.finding import Finding, Place

_HEADERS = ("ap_int.h", "hls_stream.h", "climits", "cstddef", "cstdint", "limits", "type_traits", "utility")
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?P<name>\w+)(?P<rest>(?:.*\\\n)*.*)", re.MULTILINE)
_COMMENT = re.compile(r"//.*|/\*.*?\*/")


class Copy:
    """The shared source and one kernel's, line for line, with each pragma turned into a block statement."""

    def __init__(self, kernels: Path, kernel: str, folder: Path) -> None:
        self.folder = folder
        self.pragmas: dict[Place, pragmas.Pragma] = {}
        self.findings: list[Finding] = []
        for path in sorted(kernels.rglob("*.[ch]pp")):
            file = path.relative_to(kernels)
            if file.parts[0] in ("common", kernel, file.name):
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                text = self._rewrite(file.as_posix(), path.read_text(encoding="utf-8-sig"))
                (folder / file).write_text(text, encoding="utf-8")

    def _rewrite(self, file: str, text: str) -> str:
        def place(match: re.Match[str]) -> Place:
            return Place(file, text.count("\n", 0, match.start()) + 1)

        def replace(match: re.Match[str]) -> str:
            rest = _COMMENT.sub(" ", match["rest"].replace("\\\n", " ")).strip()
            line = self._replacement(place(match), match["name"], rest)
            return match[0] if line is None else line + "\n" * match[0].count("\n")

        for match in re.finditer(r'\b_Pragma\s*\((?!"(GCC|clang) )', text):
            self.findings.append(Finding(place(match), "_Pragma hides from these checks; write #pragma HLS"))
        return _DIRECTIVE.sub(replace, text)

    def _replacement(self, place: Place, name: str, rest: str) -> str | None:
        if name in ("if", "ifdef", "ifndef") and not place.file.startswith("common/"):
            self.findings.append(
                Finding(place, f"#{name} outside common/: all consumers read the same source")
            )
        if name == "include" and rest.startswith("<") and rest.strip("<>") not in _HEADERS:
            # An error only if synthesis reads this line.
            return f"#error {rest} is not for synthesis; kernels may include {', '.join(_HEADERS)}"
        if name != "pragma" or rest == "once":
            return None
        vendor, *words = rest.split() or [""]
        try:
            if vendor != "HLS":
                raise pragmas.PragmaError("a pragma is `once` or begins with HLS")
            self.pragmas[place] = pragmas.parse(" ".join(words))
        except pragmas.PragmaError as error:
            self.findings.append(Finding(place, str(error)))
            return ""
        return self.pragmas[place].as_statement()
