"""clang-tidy on the C++ that only the open flow compiles, and that CMake's database therefore lacks."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

from modmill import catalogue
from modmill.open_flow import modules

TIDY = Path(sysconfig.get_path("scripts")) / "clang-tidy"
HERE = Path(__file__).parent
SOURCES = (
    modules.HOST / "devices/rtl_module.cpp",
    modules.HARNESS / "rtl_model.cpp",
    HERE / "lockstep.cpp",
    HERE / "subject_bench.cpp",
)


@pytest.mark.slow
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
def test_clang_tidy_is_silent(source, tmp_path):
    catalogue.write_header(catalogue.test_builds("batch")[0], tmp_path)
    own = (catalogue.KERNELS, modules.HOST, catalogue.ROOT / "hls_tests")
    foreign = (catalogue.KERNELS / "standin", tmp_path, modules.cxxrtl_headers())
    options = ["-std=c++17", "-Wno-unknown-pragmas", '-DSUBJECT="language_subject.hpp"']
    options += [*(f"-I{folder}" for folder in own), *(f"-isystem{folder}" for folder in foreign)]
    command = [TIDY, "--quiet", "--header-filter=open_flow/|devices/", source, "--", *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
