"""The grammar of ``#pragma HLS``: the part that every Vitis release from 2020.2 on reads alike."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field


class PragmaError(ValueError):
    """A pragma that Vitis would refuse or ignore."""


@dataclass(frozen=True)
class Grammar:
    """Names are in lower case; Vitis ignores their case."""

    words: tuple[str, ...] = ()  # groups of bare keywords; a pragma takes at most one of each group
    numbers: dict[str, int] = field(
        default_factory=dict
    )  # options that take a constant, with its least value
    keywords: dict[str, str] = field(default_factory=dict)  # options that take one of these words
    names: tuple[str, ...] = ()  # options that take a name
    required: tuple[str, ...] = ()  # groups of words or options; a pragma needs one of each group


_BURST_OPTIONS = (
    "depth max_widen_bitwidth max_read_burst_length max_write_burst_length "
    "num_read_outstanding num_write_outstanding"
)
_BLOCK_PROTOCOLS = "ap_ctrl_hs ap_ctrl_chain ap_ctrl_none"

_GRAMMARS = {
    "PIPELINE": Grammar(words=("rewind off",), numbers={"ii": 1}, keywords={"style": "stp flp frp"}),
    "UNROLL": Grammar(words=("skip_exit_check",), numbers={"factor": 1}),
    "INLINE": Grammar(words=("off recursive",)),
    "ARRAY_PARTITION": Grammar(
        words=("complete cyclic block",),
        numbers={"factor": 1, "dim": 0},
        names=("variable",),
        required=("variable",),
    ),
    "BIND_STORAGE": Grammar(
        numbers={"latency": 1},
        keywords={
            "type": "fifo ram_1p ram_1wnr ram_2p ram_s2p ram_t2p rom_1p rom_2p rom_np",
            "impl": "auto bram lutram srl uram",
        },
        names=("variable",),
        required=("variable", "type"),
    ),
    "BIND_OP": Grammar(
        numbers={"latency": 0},
        keywords={"op": "mul add sub", "impl": "dsp fabric"},
        names=("variable",),
        required=("variable", "op"),
    ),
    "DEPENDENCE": Grammar(
        words=("inter intra", "raw war waw", "true false"),
        numbers={"distance": 1},
        names=("variable",),
        required=("variable", "inter intra", "true false"),
    ),
    "DATAFLOW": Grammar(words=("disable_start_propagation",)),
    "STREAM": Grammar(numbers={"depth": 1}, names=("variable",), required=("variable",)),
    "LOOP_TRIPCOUNT": Grammar(numbers={"min": 0, "max": 0, "avg": 0}, required=("max",)),
    "ALLOCATION": Grammar(
        words=("function operation",),
        numbers={"limit": 0},
        names=("instances",),
        required=("function operation", "instances", "limit"),
    ),
    "LATENCY": Grammar(numbers={"min": 0, "max": 0}, required=("min max",)),
}

# INTERFACE takes other options in each mode.
_INTERFACES = {
    "m_axi": Grammar(
        words=("m_axi",),
        numbers=dict.fromkeys(_BURST_OPTIONS.split(), 1) | {"latency": 0},
        keywords={"offset": "slave direct"},
        names=("port", "bundle"),
        required=("port", "depth"),  # co-simulation needs the depth
    ),
    "s_axilite": Grammar(
        words=("s_axilite",), numbers={"offset": 0}, names=("port", "bundle"), required=("port",)
    ),
} | dict.fromkeys(
    _BLOCK_PROTOCOLS.split(),
    Grammar(words=(_BLOCK_PROTOCOLS,), keywords={"port": "return"}, required=("port",)),
)


@dataclass(frozen=True)
class Pragma:
    name: str
    options: dict[str, str]  # a bare keyword has the empty value
    grammar: Grammar

    def __contains__(self, option: str) -> bool:
        return option in self.options

    @property
    def subject(self) -> str | None:
        """The variable or argument that it names."""
        name = self.options.get("variable") or self.options.get("port")
        return None if name is None or name.lower() == "return" else name

    def as_statement(self) -> str:
        """A C++ block that compiles only if the pragma's names are in scope and its numbers are constant."""
        checks = [
            f'static_assert((({self.options[option]}) | 0) >= {least}, "{option} is at least {least}");'
            for option, least in self.grammar.numbers.items()
            if option in self
        ]
        if self.subject:
            checks.append(f"(void)({self.subject});")
        return "{" + " ".join(checks) + "}"


def _options(text: str) -> Iterator[tuple[str, str]]:
    """Split at the spaces that lie neither inside brackets nor beside an operator."""
    item = ""
    for piece in re.sub(r"\s*([-+*/%=<>?:|&])\s*", r"\1", text).split():
        item += piece
        if item.count("(") == item.count(")") and not item.endswith(","):
            option, equals, value = item.partition("=")
            if equals and not value:
                raise PragmaError(f"{item} has no value")
            yield option.lower(), value
            item = ""
    if item:
        raise PragmaError(f"{item} is unfinished")


def _check_option(name: str, grammar: Grammar, option: str, value: str) -> None:
    words = " ".join(grammar.words).split()
    valued = [*grammar.numbers, *grammar.keywords, *grammar.names]
    if option in (valued if value else words):
        if option in grammar.keywords and value.lower() not in grammar.keywords[option].split():
            raise PragmaError(f"{name}: {option} is one of {grammar.keywords[option]}, not {value}")
    elif value.lower() in words and option in ("type", "mode", "direction", "dependent"):
        raise PragmaError(f"{name}: write {value} without {option}=, which Vitis 2020.2 does not know")
    else:
        known = ", ".join(words + [f"{other}=" for other in valued])
        raise PragmaError(f"{name} has no option {option}{'=' if value else ''}; it has {known}")


def _check_combination(pragma: Pragma) -> None:
    for group in pragma.grammar.words:
        if sum(word in pragma for word in group.split()) > 1:
            raise PragmaError(f"{pragma.name} takes only one of {group}")
    for group in pragma.grammar.required:
        if not any(word in pragma for word in group.split()):
            raise PragmaError(f"{pragma.name} needs {' or '.join(group.split())}")
    if "off" in pragma and len(pragma.options) > 1:
        raise PragmaError(f"{pragma.name} off takes no other option")
    if pragma.name == "ARRAY_PARTITION" and ("factor" in pragma) != ("cyclic" in pragma or "block" in pragma):
        raise PragmaError("ARRAY_PARTITION takes a factor with cyclic or block, and only then")
    if pragma.name == "ALLOCATION" and next(iter(pragma.options)) not in ("function", "operation"):
        raise PragmaError("ALLOCATION begins with function or operation")
    if pragma.name == "DEPENDENCE" and "false" in pragma:
        raise PragmaError("DEPENDENCE is never false: give the true distance, which simulation asserts")
    if pragma.name == "DEPENDENCE" and ("distance" in pragma) != ("inter" in pragma):
        raise PragmaError("DEPENDENCE takes a distance with inter, and only then")


def parse(text: str) -> Pragma:
    """The pragma whose text follows ``#pragma HLS``."""
    name, *rest = text.split() or [""]
    name = name.upper()
    given = list(_options(" ".join(rest)))
    options = dict(given)
    if len(options) < len(given):
        raise PragmaError(f"{name} has an option twice")
    if name == "INTERFACE":
        mode = options.get("mode", next(iter(options), "")).lower()
        if mode not in _INTERFACES:
            raise PragmaError(f"INTERFACE begins with one of {' '.join(_INTERFACES)}")
        grammar = _INTERFACES[mode]
    elif name in _GRAMMARS:
        grammar = _GRAMMARS[name]
    else:
        raise PragmaError(f"unknown pragma {name!r}; there are INTERFACE, {', '.join(_GRAMMARS)}")
    for option, value in given:
        _check_option(name, grammar, option, value)
    pragma = Pragma(name, options, grammar)
    _check_combination(pragma)
    return pragma
