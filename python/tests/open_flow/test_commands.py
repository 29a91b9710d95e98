"""`modmill-hls`, and the devices that it builds for `modmill`, as a user runs them."""

import json
import re
import shutil
import stat
import subprocess
import sys
from dataclasses import replace

import pytest

from modmill import catalogue, cli
from modmill.open_flow import cache, measure, synthesis, translation
from modmill.reports import Report

SMALL = "batch:operand_bits=96,pes=3"


@pytest.fixture(autouse=True)
def commands(modmill_program, tmp_path_factory, monkeypatch):
    """Lets each of the two commands find the other, installed or not."""
    script = tmp_path_factory.mktemp("bin") / "modmill-hls"
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m modmill.cli "$@"\n')
    script.chmod(0o700)
    monkeypatch.setenv("MODMILL_HLS", str(script))
    monkeypatch.setenv("MODMILL", str(modmill_program))
    monkeypatch.setenv("PYTHONPATH", str(catalogue.ROOT / "python"))
    monkeypatch.chdir(script.parent)


def test_list_shows_every_parameter(capsys):
    assert cli.main(["list"]) == 0
    shown = capsys.readouterr().out
    for kernel, entry in catalogue.load().items():
        assert f"{kernel}: " in shown
        assert all(name in shown for name in entry["parameters"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["synth", "bach"], "no kernel is called 'bach'"),
        (["verilog", "batch:pes=0"], "pes is a whole number"),
        (["verilog", SMALL, "--bits", "2048"], "1024 bits do not fit"),
        (["synth", "batch", "--board", "u250"], "--board goes with --flow vitis"),
        (["module", "batch:pez=1", "--device", "rtl"], "no parameter 'pez'"),
    ],
)
def test_refusal(arguments, message, capsys):
    assert cli.main(arguments) == 2
    printed = capsys.readouterr()
    assert (printed.out, message in printed.err) == ("", True)


@pytest.mark.parametrize("kernel", catalogue.load())
def test_every_multiplier_translates(kernel, tmp_path, capsys):
    spec = catalogue.test_builds(kernel)[0].spec
    assert cli.main(["verilog", spec, "--unit", "multiplier", "--out-dir", str(tmp_path / "a $b; [c]")]) == 0
    (path,) = tmp_path.rglob("*.v")
    assert capsys.readouterr().out == f"{path}\n"
    assert f"module modmill_{kernel}_multiplier (" in path.read_text()


def test_synth_reports_measured_figures(capsys):
    assert cli.main(["synth", f"{SMALL},table=uram", "--json"]) == 0
    report = Report.from_json(json.loads(capsys.readouterr().out))
    details = report.details
    assert (report.dsp, report.uram) == (2 * 3, 1)  # two DSPs a PE
    assert "Yosys" in report.source
    assert "limb_bits=25" in report.spec
    assert report.lut == details["logic_lut"] + details["srl"] + details["lutram"]
    assert report.lut == sum(part.get("lut", 0) for part in details["parts"].values())
    assert details["parts"]["chain"]["dsp"] == report.dsp
    assert report.clock_ns == details["slowest_paths"][0]["ns"]  # Yosys's own figure, and ours
    assert report.latency_cycles >= report.cycles_per_op > report.cycles_per_product > 0

    assert cli.main(["synth", f"{SMALL},table=uram"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert all(text in shown for text in (f"{report.lut:,}", "no routing", "not Vitis's", "DSP-cycles"))


@pytest.mark.slow
def test_area_of_a_design_whose_cells_are_known():
    translated = translation.translate_source(
        """#include "common/delay.hpp"
        #include "common/dsp.hpp"
        #include "common/ram.hpp"
        #include "open_flow/top.hpp"
        using namespace modmill;
        struct Input { ap_int<25> a; ap_int<18> b; ap_uint<9> address; };
        struct Output { ap_int<48> sums[3]; ap_uint<36> block; ap_uint<4> late; };
        struct Mac {  // fits a DSP, registers and adder too
          ap_int<25> a = 0; ap_int<18> b = 0; ap_int<43> product = 0; ap_int<48> sum = 0;
          MODMILL_MODULE void step(const Input& in, ap_int<48> addend) {
            sum = product + addend; product = dsp_multiply(a, b); a = in.a; b = in.b;
          }
        };
        struct Top {
          Mac macs[3]; Ram<36, 512, 1> ram; Delay<ap_uint<4>, 16> delay;
          void reset() {}
          MODMILL_MODULE Output step(const Input& in) {
            const Output out = {{macs[0].sum, macs[1].sum, macs[2].sum}, ram.data(), delay.pass(in.a)};
            for (int i = 0; i < 3; ++i) macs[i].step(in, out.sums[(i + 1) % 3]);
            ram.step({true, in.address}, {true, in.b, out.sums[0]});
            return out;
          }
        };
        MODMILL_TOP(Top)""",
        "top",
    )
    report = synthesis.synthesize(translated)
    assert (report.dsp, report.bram_18k, report.lut, report.details["srl"], report.ff) == (3, 1, 4, 4, 0)
    assert report.clock_ns == pytest.approx(2.454)  # the block RAM's output, in Yosys's library


def test_record_replaces_only_the_same_measurement(tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "KERNELS", tmp_path)
    core = Report("Yosys", spec="batch:pes=3", unit="core", lut=1, path="/somewhere/core.v")
    for report in (core, replace(core, unit="multiplier"), replace(core, lut=2)):
        path = measure.record(report, "batch")
    entries = [(entry["unit"], entry["lut"], entry["path"]) for entry in json.loads(path.read_text())]
    assert entries == [("core", 2, None), ("multiplier", 1, None)]


def test_cache_keeps_whole_results_by_content(tmp_path, monkeypatch):
    monkeypatch.setenv("MODMILL_CACHE", str(tmp_path / "cache"))
    source, made = tmp_path / "source", []
    source.write_text("one")
    with pytest.raises(ZeroDivisionError):
        cache.entry("test", [source], lambda folder: (folder / "half").touch() or 1 / 0)
    first = cache.entry("test", [source], made.append)
    assert not (first / "half").exists()
    assert (cache.entry("test", [source], made.append), len(made)) == (first, 1)
    source.write_text("two")
    assert cache.entry("test", [source], made.append) != first


@pytest.mark.parametrize(
    ("spec", "bits"),
    [("batch:operand_bits=256,pes=3", 512), pytest.param("batch", 2048, marks=pytest.mark.slow)],
)
def test_rtl_decrypts_in_the_cycles_that_sim_counts(spec, bits, modmill_program, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("the openssl program is not installed")

    def run(*command, data=b""):
        result = subprocess.run(command, input=data, capture_output=True, check=False)
        assert result.returncode == 0, result.stderr
        return result

    key, waveform, cycles = tmp_path / "key.pem", tmp_path / "run.vcd", []
    run("openssl", "genrsa", "-out", key, str(bits))
    encrypt = ["openssl", "pkeyutl", "-encrypt", "-inkey", key, "-pkeyopt", "rsa_padding_mode:oaep"]
    ciphertext = run(*encrypt, data=b"by the clock").stdout
    decrypt = [modmill_program, "decrypt", "--key", key, "--oaep-hash", "sha1", "--format", "binary"]
    for options in (["--device", "sim"], ["--device", "rtl", "--waveform", waveform]):
        result = run(*decrypt, "--kernel", spec, *options, data=ciphertext)
        assert result.stdout == b"by the clock"
        cycles.append(int(re.search(rb"(\d+) cycles", result.stderr)[1]))
    assert cycles[0] == cycles[1]

    assert stat.S_IMODE(waveform.stat().st_mode) == 0o600  # it shows the key
    assert waveform.stat().st_size < 257 << 20
    with waveform.open() as file:
        start = file.read(8 << 20)
    waveform.unlink()
    assert all(name in start for name in (" clk ", " out_data_o ", " core_sequencer_pc_q ", "\n#20\n"))
