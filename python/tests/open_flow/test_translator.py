"""The translator against g++ and Xilinx's ap_int.h, on subjects that subject_bench.cpp clocks."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from modmill import catalogue
from modmill.open_flow import modules, tools, translation
from modmill.translator import TranslationError

HERE = Path(__file__).parent
WIDTHS = (1, 2, 3, 7, 8, 17, 31, 32, 33, 64, 65, 130)
BUILT_INS = ("bool", "std::int8_t", "std::uint8_t", "std::int16_t", "int", "unsigned", "std::uint64_t")


def top_source(subject):
    return f'#include "{subject}"\n#include "open_flow/top.hpp"\nMODMILL_TOP(Top)\n'


def translate(subject):
    return translation.translate_source(top_source(subject), "top", [HERE])


@pytest.fixture
def compare(xilinx_headers, tmp_path):
    """Returns the first difference between a subject and some Verilog, or an empty string."""

    def run(subject, verilog):
        bench = tmp_path / "bench.o"
        if not bench.exists():
            options = [
                "-std=c++14",
                "-w",
                "-DAP_INT_MAX_W=4096",
                f'-DSUBJECT="{subject}"',
                "-isystem",
                xilinx_headers,
            ]
            options += [f"-I{HERE}", f"-I{catalogue.KERNELS}", HERE / "subject_bench.cpp"]
            tools.run([*tools.compiler(), *options, "-c", "-o", bench])
        tools.run(
            [*tools.compiler(), bench, *modules.model(verilog, "top", level="-O0"), "-o", tmp_path / "bench"]
        )
        result = subprocess.run([tmp_path / "bench"], capture_output=True, text=True, check=False)
        assert (result.returncode == 0) == (result.stdout == ""), result.stderr
        return result.stdout

    return run


def write_subject(folder, body, members="", outputs=1):
    """The body starts on line 10."""
    (folder / "case.hpp").write_text(f"""#include <cstdint>
#include "common/dsp.hpp"
#include "common/ram.hpp"
#include "subject.hpp"
struct Top {{
  using Input = Ports<8>; using Output = Ports<{outputs}>;
  {members}
  void reset() {{}}
  MODMILL_MODULE Output step(const Input& in) {{ Output out = {{}}; const Word x = in.word[0];
{body}
  return out; }}
}};
""")
    return folder / "case.hpp"


def random_expression(rng, depth, widths):
    """C++ for an ap_int, cast to a random type at every level, and its width."""
    width = rng.choice(widths)
    kind = f"{rng.choice(('ap_int', 'ap_uint'))}<{width}>"
    if depth == 0:
        constant = f"{kind}({rng.choice((0, 1, -1, 5, -6, 255, rng.getrandbits(31)))})"
        signal = f"{kind}(gather<{width}>(in, {rng.randrange(8)}))"
        return (constant if rng.random() < 0.2 else signal), width
    (a, a_width), (b, _) = (random_expression(rng, depth - 1, widths) for _ in range(2))
    low = rng.randrange(a_width)
    built_in, other = rng.choice(BUILT_INS), rng.choice(BUILT_INS)
    comparison = rng.choice(("==", "!=", "<", "<=", ">", ">="))
    forms = (
        f"{a} {rng.choice('+-')} {b}",
        f"{a} {rng.choice('+-*&|^')} {b}",
        f"{a} {rng.choice('&|^')} {b}",
        f"{rng.choice('~-')}{a}",
        f"{a} {comparison} {b}",
        f"{a} {rng.choice(('<<', '>>'))} {rng.randrange(a_width + 2)}",
        f"{a} {rng.choice(('<<', '>>'))} ap_uint<{a_width.bit_length()}>({b})",
        f"{a}.range({rng.randrange(low, a_width)}, {low})",
        f"ap_uint<{a_width}>({a}).{rng.choice(('or', 'and', 'xor'))}_reduce()",
        f"(in.word[{rng.randrange(8)}] & 1) != 0 ? {kind}({a}) : {kind}({b})",
        f"{built_in}({a}.to_int64()) {rng.choice((comparison, '&', '^'))} {other}({b}.to_int64())",
        f"{built_in}({a}.to_int64()) >> ({b}.to_uint() & 7)",
    )
    return f"{kind}({rng.choice(forms)})", width


@pytest.mark.parametrize(
    ("seed", "count", "widths"),
    [
        (0, 40, WIDTHS),
        *(
            pytest.param(seed, 80, WIDTHS, marks=pytest.mark.slow)
            for seed in range(1, 1 + int(os.environ.get("MODMILL_SEEDS", "2")))
        ),
        pytest.param(0, 16, (5, 200, 1025, 2047), marks=pytest.mark.slow),
    ],
)
def test_random_expressions(seed, count, widths, compare, tmp_path):
    rng = random.Random(seed)
    expressions = [random_expression(rng, 1 + i % 3, widths) for i in range(count)]
    lines = [f"out.word[{i}] = fold<{width}>({text});" for i, (text, width) in enumerate(expressions)]
    subject = write_subject(tmp_path, "\n".join(lines), outputs=count)
    difference = compare(subject, translate(subject).logic)
    assert not difference, difference + lines[int(re.search(r"word (\d+)", difference)[1])]


def test_every_construct(compare):
    subject = HERE / "language_subject.hpp"
    translated = translate(subject)
    assert compare(subject, translated.logic) == ""
    # Two Pairs share one module. Their Accumulators differ at reset, and so make two.
    assert len(re.findall(r"^module top_pair\b", translated.text, re.M)) == 1
    assert len(re.findall(r"^module top_accumulator", translated.text, re.M)) == 2
    assert translated.ultra_rams == {"ultra_u.": 2}


def test_planted_faults_are_caught(compare, tmp_path):
    body = "out.word[0] = sum.to_uint(); if (x & 1) sum = ap_int<9>(x) + ap_int<7>(in.word[1]);"
    subject = write_subject(tmp_path, body, "ap_int<12> sum = 3;")
    verilog = translate(subject).logic
    assert compare(subject, verilog) == ""
    for right, wrong in (("$signed", "$unsigned"), ("12'd3", "12'd2"), ("if (word_0_i[0])", "")):
        assert right in verilog
        assert "in Verilog but" in compare(subject, verilog.replace(right, wrong))


def test_only_dsp_multiply_multiplies_by_a_constant(tmp_path):
    shifts = translate(write_subject(tmp_path, "out.word[0] = x * 1234567;"))
    assert " * " not in shifts.logic
    body = "out.word[0] = modmill::dsp_multiply(ap_int<14>(x), ap_int<12>(77));"
    dsp = translate(write_subject(tmp_path, body))
    assert "$signed(word_0_i[13:0]) * $signed(8'd77)" in dsp.logic


def test_names_and_lines_come_from_the_source(tmp_path):
    body = "const ap_uint<8> doubled = wire_ + wire_;\nout.word[0] = doubled; wire_ = x;"
    text = translate(write_subject(tmp_path, body, "ap_uint<8> wire_ = 0;")).text
    assert re.search(r"wire \[7:0\] doubled_w = wire_q \+ wire_q;  // .*case.hpp:10\n", text)


RAM = "modmill::Ram<8, 4, 1> ram;"
CHILD = "struct Child { Word r = 0; MODMILL_MODULE void step(Word v) { r += v; } } child[2];"


@pytest.mark.parametrize(
    ("body", "members", "message"),
    [
        ("out.word[0] = x / in.word[1];", "", "divided"),
        ("out.word[0] = Word(x * 0.5);", "", "floating point"),
        ("for (Word i = 0; i < x; ++i) out.word[0] = i;", "", "no constant bound"),
        ("out.word[0] = *new Word(x);", "", "no body"),
        ("static Word count = 0; out.word[0] = ++count;", "", "global or static"),
        ("out.word[0] = in.word[8];", "", "out of bounds"),
        ("const Word* words = in.word; out.word[0] = words[x & 7];", "", "not a pointer"),
        ("out.word[0] = __builtin_bswap32(x);", "", "llvm.bswap"),
        ("ram.step({true, x}, {}); out.word[0] = ram.data();", RAM, "after its step"),
        ("child[x & 1].step(x);", CHILD, "constant index"),
        ("child[0].r = x; child[0].step(x);", CHILD, "only its step"),
    ],
)
def test_refusal_names_the_line(body, members, message, tmp_path):
    with pytest.raises(TranslationError, match=f"case.hpp:10: .*{message}"):
        translate(write_subject(tmp_path, body, members))
