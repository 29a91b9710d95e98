"""A view inside the fmle kernel: its parameter sets, and what its units do on each clock of a C simulation.

It compiles the kernel's own source with the system's compiler, once for each build. It is for study: the
numbers pass through Python integers and pipes, so give it no real key.
"""

from __future__ import annotations

import math
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from modmill import catalogue
from modmill.catalogue import Build
from modmill.open_flow import cache, tools

UNITS = ("FFT", "multiplier", "reducer")  # in the order of their bits in Pe::activity()
_EXPONENT_WORD_BITS = 32


@dataclass(frozen=True)
class ParameterSet:
    digit_bits: int  # u
    points: int  # s
    ring_bits: int  # cs
    all_at_once: bool
    recommended: bool


@dataclass(frozen=True)
class Trace:
    result: int
    busy: dict[tuple[str, str], list[bool]]  # for each PE ("A" or "B") and unit, a flag for each clock
    operations: list[str]  # that start on each clock: the names of fmle/instruction.hpp

    def starts(self, operation: str) -> list[int]:
        """The clocks on which it starts. ``NextBit`` opens each step of an exponentiation."""
        return [clock for clock, name in enumerate(self.operations) if name == operation]


class Probe:
    """One core of a build, such as ``Probe("fmle:schedule=r2l")``."""

    def __init__(self, spec: str = "fmle") -> None:
        self.build = catalogue.resolve(spec)
        if self.build.kernel != "fmle" or self.build["interleave"] != 1:
            raise ValueError(f"the probe takes an fmle build with interleave=1, not {spec!r}")
        self._program = _compiled(self.build)
        ((self._length, self._limb_bits, self._limbs),) = self._ask("format")

    def parameter_sets(self, operand_bits: int) -> list[ParameterSet]:
        """Section 5.2's choices for any width, from kernels/fmle/parameters.hpp."""
        best, *eligible = self._ask("sets", operand_bits)
        return [ParameterSet(u, s, cs, bool(once), [u, s, cs, once] == best) for u, s, cs, once in eligible]

    def usable_modulus(self, start: int) -> int:
        """The first modulus that the kernel takes, counting down from `start`."""
        return next(n for n in range(start | 1, 2, -2) if math.gcd(n, 2**self._length - 1) == 1)

    def power(self, base: int, exponent: int, modulus: int) -> Trace:
        bits = [int(bit) for bit in f"{exponent:b}"]
        if exponent < 0 or len(bits) > int(self.build["operand_bits"]):
            raise ValueError("the exponent is negative, or wider than the build's operands")
        if self.build["schedule"] == "r2l":
            bits.reverse()
        packed = sum(bit << place for place, bit in enumerate(bits))
        words = _split(packed, _EXPONENT_WORD_BITS, -(-len(bits) // _EXPONENT_WORD_BITS))
        numbers = [*self._key(modulus, 2), (2**self._length - 1) % modulus, base % modulus]
        return self._run("power", len(bits), words, numbers)

    def product(self, x: int, y: int, modulus: int) -> Trace:
        return self._run("product", 0, [], [*self._key(modulus, 3), x % modulus, y % modulus])

    def _key(self, n: int, power_of_r: int) -> list[int]:
        """The constants that kernels/fmle/plan.hpp lists."""
        r = 2**self._length - 1
        if n < 3 or n % 2 == 0 or n.bit_length() > int(self.build["operand_bits"]) or math.gcd(n, r) != 1:
            raise ValueError(f"the modulus must fit the build, be odd and be coprime to 2^{self._length} - 1")
        n_prime, r1 = -pow(n, -1, r) % r, pow(r, power_of_r, n)
        return [n, n_prime, r1, r1 * n_prime % r]

    def _run(self, operation: str, exponent_bits: int, words: list[int], numbers: list[int]) -> Trace:
        words = words + [limb for number in numbers for limb in _split(number, self._limb_bits, self._limbs)]
        clocks = self._ask("run", operation, exponent_bits, text=" ".join(map(str, words)))
        limbs = [output for _, _, output in clocks if output >= 0]
        busy = {
            (pe, unit): [bool(activity >> (shift + place) & 1) for activity, _, _ in clocks]
            for pe, shift in (("A", len(UNITS)), ("B", 0))
            for place, unit in enumerate(UNITS)
        }
        names = _operation_names()
        result = sum(limb << (place * self._limb_bits) for place, limb in enumerate(limbs))
        return Trace(result, busy, [names[started] for _, started, _ in clocks])

    def _ask(self, *arguments: object, text: str = "") -> list[list[int]]:
        command = [str(word) for word in (self._program, *arguments)]
        printed = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
        return [[int(field) for field in line.split()] for line in printed.splitlines()]


def paper_timings(build: Build) -> dict[str, int]:
    """What the paper times and `modmill bench` does not: Table 6's product, and Table 4's e = 65537."""
    if build["interleave"] != 1:
        return {}
    probe = Probe(build.spec)
    n = probe.usable_modulus(2 ** int(build["operand_bits"]) - 1)
    x, y = n // 3, n // 7
    power, product = probe.power(x, 65537, n), probe.product(x, y, n)
    if (power.result, product.result) != (pow(x, 65537, n), x * y % n):
        raise tools.ToolError(f"the probe of {build.spec} gave a wrong result")
    # The general product is the first after the loads. It ends when the next can start on its result.
    begin, end = (
        next(clock for clock in product.starts("Forward") if clock > after)
        for after in (product.starts("Load")[-1], product.starts("ReduceAndHalve")[0])
    )
    return {"cycles_general_product": end - begin, "cycles_e65537": len(power.operations)}


def _split(number: int, bits: int, count: int) -> list[int]:
    return [number >> (place * bits) & (2**bits - 1) for place in range(count)]


def _operation_names() -> list[str]:
    source = (catalogue.KERNELS / "fmle" / "instruction.hpp").read_text(encoding="utf-8")
    return re.findall(r"^ +(\w+),", source.partition("enum class Op ")[2].partition("};")[0], re.MULTILINE)


def _compiled(build: Build) -> Path:
    header = cache.entry("build", [build.header()], lambda folder: catalogue.write_header(build, folder))
    includes = [f"-I{folder}" for folder in (header, catalogue.KERNELS, catalogue.KERNELS / "standin")]
    source = Path(__file__).with_name("probe.cpp")
    command: list[str | Path] = [*tools.compiler(), "-std=c++17", "-Og", "-w", "-DMODMILL_FAST_SIM"]
    command += [*includes, source]
    inputs = [tools.run([*command, "-E", "-P"])]
    return cache.entry("probe", inputs, lambda to: tools.run([*command, "-o", to / "probe"])) / "probe"
