"""SPECs, and the parameter choices that a kernel's entry says must not compile."""

import subprocess

import pytest

from modmill import catalogue

REFUSED = [
    (f"{kernel}:{arguments}", message)
    for kernel, entry in catalogue.load().items()
    for arguments, message in entry["tests"].get("refused", {}).items()
]


@pytest.mark.parametrize(("spec", "message"), REFUSED)
def test_a_choice_that_cannot_work_fails_to_compile(spec, message, tmp_path):
    catalogue.write_header(catalogue.resolve(spec), tmp_path)
    includes = [f"-I{folder}" for folder in (tmp_path, catalogue.KERNELS, catalogue.KERNELS / "standin")]
    command = ["c++", "-std=c++14", "-fsyntax-only", *includes, catalogue.KERNELS / "top.cpp"]
    compiled = subprocess.run(command, capture_output=True, text=True, check=False)
    assert compiled.returncode != 0
    assert any("error" in line and message in line for line in compiled.stderr.splitlines())


def test_spelling_does_not_change_a_build():
    assert catalogue.resolve(" Batch: PES = 15,table=URAM,") == catalogue.resolve("batch:table=uram,pes=15")


def test_a_profile_changes_only_what_the_spec_leaves_out():
    assert catalogue.resolve("batch", profile="xc7")["limb_bits"] == 25
    assert catalogue.resolve("batch:limb_bits=24", profile="xc7")["limb_bits"] == 24


def test_the_build_id_follows_the_core_alone():
    assert catalogue.resolve("batch:cores=8").build_id == catalogue.resolve("batch").build_id
    assert catalogue.resolve("batch:pes=28").build_id != catalogue.resolve("batch").build_id


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("bach", "no kernel is called 'bach'"),
        ("batch:pe=3", "no parameter 'pe'"),
        ("batch:pes=0", "from 2 to 64"),
        ("batch:pes=three", "whole number"),
        ("batch:pes=3,pes=4", "given twice"),
        ("batch:table=ddr", "one of bram, uram"),
    ],
)
def test_a_bad_spec_names_its_fault(spec, cause):
    with pytest.raises(catalogue.SpecError, match=cause):
        catalogue.resolve(spec)
