"""The tests here use what `make` has built: the case generator, the modmill program and Xilinx's headers."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from modmill import catalogue

BUILD = Path(os.environ.get("MODMILL_BUILD") or catalogue.ROOT / "build")


def built(name):
    if not (BUILD / name).exists():
        pytest.fail(f"{BUILD / name} is missing: run `make test`, or set MODMILL_BUILD", pytrace=False)
    return BUILD / name


@pytest.fixture(scope="session")
def xilinx_headers():
    settings = dict(re.findall(r"^(MODMILL_\w+):\w+=(.*)", built("CMakeCache.txt").read_text(), re.M))
    downloaded = Path(settings["MODMILL_DOWNLOADS"]) / "hls4ml/hls4ml/templates/vivado/ap_types"
    return Path(settings["MODMILL_XILINX_HEADERS"] or downloaded)


@pytest.fixture(scope="session")
def modmill_program():
    return built("modmill")


@pytest.fixture
def make_cases(tmp_path):
    """Writes a build's header into tmp_path, and returns the file of its quick cases."""

    def make(build):
        catalogue.write_header(build, tmp_path)
        subprocess.run([built("hls_tests/make_cases"), tmp_path, tmp_path / "cases", "--quick"], check=True)
        return tmp_path / "cases"

    return make
