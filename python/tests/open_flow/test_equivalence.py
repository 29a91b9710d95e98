"""Every kernel's Verilog against its C++ on Xilinx's ap_int.h, in lockstep (lockstep.cpp)."""

import json
import re
import subprocess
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
