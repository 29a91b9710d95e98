"""Every kernel's Verilog against its C++ on Xilinx's ap_int.h, in lockstep (lockstep.cpp)."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from modmill import catalogue
from modmill.open_flow import cache, modules, synthesis, tools, translation

SMALL = catalogue.test_builds("batch")[0]
BUILDS = [
    pytest.param(build, id=f"{kernel}-{number}", marks=[] if build == SMALL else [pytest.mark.slow])
    for kernel in catalogue.load()
    for number, build in enumerate(catalogue.test_builds(kernel))
]


@pytest.fixture
def lockstep(make_cases, xilinx_headers, tmp_path):
    def run(build, model, *arguments):
        cases = make_cases(build)
        command = [*tools.compiler(), "-std=c++14", "-O1", "-w", "-isystem", xilinx_headers, f"-I{tmp_path}"]
        command += [f"-I{catalogue.KERNELS}", f"-I{catalogue.ROOT / 'hls_tests'}"]
        command += [Path(__file__).with_name("lockstep.cpp")]
        bench = cache.entry(
            "lockstep",
            [tools.run([*command, "-E", "-P"])],
            lambda folder: tools.run([*command, "-c", "-o", folder / "bench.o"]),
        )
        tools.run([*tools.compiler(), bench / "bench.o", *model, "-o", tmp_path / "lockstep"])
        return subprocess.run(
            [tmp_path / "lockstep", cases, *arguments], capture_output=True, text=True, check=False
        )

    return run


def assert_agreement(result):
    assert result.returncode == 0, result.stdout + result.stderr
    assert all(count > 0 for count in json.loads(result.stdout).values()), result.stdout


@pytest.mark.parametrize("build", BUILDS)
def test_verilog_equals_source(build, lockstep):
    translated = translation.translate(build)
    assert_agreement(lockstep(build, modules.model(translated.logic, translated.top)))


@pytest.mark.parametrize(
    ("right", "wrong", "symptom"),
    [
        (r"if \(advance_w\) ", "", "in Verilog"),  # registers that ignore stalls
        pytest.param(r"if \(rst\) \w+ <= \S+ else ", "", "in Verilog", marks=pytest.mark.slow),
        pytest.param(r"\(~sent_q\)|~sent_q", "1'd0", "out_valid is", marks=pytest.mark.slow),
    ],
    ids=["stall", "reset", "handshake"],
)
def test_planted_fault_is_caught(right, wrong, symptom, lockstep):
    translated = translation.translate(SMALL)
    faulty, changes = re.subn(right, wrong, translated.logic)
    assert changes > 0
    result = lockstep(SMALL, modules.model(faulty, translated.top, level="-O0"))
    assert result.returncode == 1
    assert symptom in result.stdout


@pytest.mark.slow
def test_netlist_equals_source(lockstep):
    """Yosys has no model of a block RAM, so this netlist keeps its words in LUTs."""
    build = catalogue.resolve("batch:operand_bits=32,pes=2", profile="xc7")
    translated = translation.translate(build)
    in_luts = replace(translated, text=translated.text.replace('"block"', '"distributed"'))
    netlist = (synthesis.run_yosys(in_luts) / "netlist.v").read_text()
    assert all(cell in netlist for cell in ("DSP48E1", "SRL16E", "CARRY4", "RAM64M", "FDRE"))
    library = f"read_verilog +/xilinx/cells_sim.v\nhierarchy -top {translated.top}\nproc\nflatten\n"
    library += "rename -hide w:*\nopt_expr\nopt_clean\nsplitnets -driver\nopt_clean\n"
    assert_agreement(lockstep(build, modules.model(netlist, translated.top, library, "-O0"), "1"))
