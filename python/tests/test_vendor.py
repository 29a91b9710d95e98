"""`modmill-hls build` against stand-ins for AMD's tools, which check commands and build no hardware."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from modmill import catalogue, cli, vendor
from modmill.open_flow import measure
from modmill.open_flow.tools import ToolError
from modmill.reports import Report
from modmill.vendor import boards, fit, identity, project

STANDINS = Path(__file__).with_name("amd_standins")
SAMPLES = Path(__file__).with_name("report_samples")
TOOLS = "vitis-run v++ vivado xclbinutil platforminfo emconfigutil bootgen dtc".split()  # noqa: SIM905
AWKWARD = "a b $HOME [exit] {c'\"é;#"
CORE = Report("Yosys", lut=5000, ff=9000, dsp=58, bram_18k=6, uram=0)
OVERLAY = '/dts-v1/;\n/plugin/;\n&fpga_full { firmware-name = "other.bit.bin"; };\n'

needs_tclsh = pytest.mark.skipif(not shutil.which("tclsh"), reason="tclsh is not installed")
CLASSIC = pytest.param("classic", marks=needs_tclsh)
each_generation = pytest.mark.parametrize("generation", ["unified", CLASSIC])


class Workshop:
    """A folder with an awkward name, and a PATH with the stand-ins and a few system programs alone."""

    def __init__(self, tmp_path, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys
        self.home, self.bin = tmp_path / AWKWARD, tmp_path / "bin"
        self.out, self.record = self.home / "out", tmp_path / "calls"
        self.system_path = os.environ["PATH"]
        self.home.mkdir()
        self.bin.mkdir()
        self.record.touch()
        self.use_real("tclsh", "cp", "mkdir", "find")
        self.install(*TOOLS)
        self.make_cases = self.script("make_cases", 'test -f "$1/build.txt" && echo "depth $3" > "$2"')
        monkeypatch.setenv("PATH", str(self.bin))
        monkeypatch.setenv("STANDIN_RECORD", str(self.record))
        monkeypatch.setenv("STANDIN_FAULT", "")
        monkeypatch.setattr(fit, "open_flow_report", lambda build: CORE)

    def script(self, name, line):
        (self.bin / name).write_text(f"#!/bin/sh\n{line}\n")
        (self.bin / name).chmod(0o755)
        return self.bin / name

    def install(self, *tools):
        for tool in tools:
            self.script(
                tool, f'exec {shlex.join([sys.executable, "-IS", str(STANDINS / "tools.py"), tool])} "$@"'
            )

    def use_real(self, *programs):
        for program in programs:
            if found := shutil.which(program, path=self.system_path):
                (self.bin / program).unlink(missing_ok=True)
                (self.bin / program).symlink_to(found)

    def file(self, name, text=""):
        (self.home / name).write_text(text)
        return str(self.home / name)

    def build(self, *options, spec="batch", board="u250", generation="unified", fault="", status=0):
        """What the command prints, on both streams."""
        if generation == "classic":
            self.install("vitis_hls")
        self.monkeypatch.setenv("STANDIN_FAULT", fault)
        self.record.write_text("")
        places = ["--out-dir", str(self.out), "--make-cases", str(self.make_cases)]
        result = cli.main(["build", spec, "--board", board, *places, *options])
        printed = "".join(self.capsys.readouterr())
        assert result == status, printed
        return printed

    @property
    def folder(self):
        (folder,) = self.out.iterdir()
        return folder

    def calls(self, name=None):
        calls = [json.loads(line) for line in self.record.read_text().splitlines()]
        return [call for call in calls if name in (None, call[0])]

    def identity(self, target="hw"):
        return json.loads(identity.stored_in(self.folder / target / "modmill.xclbin"))


@pytest.fixture
def shop(tmp_path, monkeypatch, capsys):
    return Workshop(tmp_path, monkeypatch, capsys)


@each_generation
def test_an_alveo_xclbin_says_which_build_it_holds(shop, generation):
    printed = shop.build("--bits", "2048", generation=generation)
    build = catalogue.resolve("batch:cores=34", 1024, "vitis")  # (70% of 2,877 DSPs - 16) / 58
    assert shop.identity() == {
        "modmill": 1,
        "spec": build.spec,
        "build_id": build.build_id,
        "job_format": 0x4D4D0001,
        "board": "u250",
        "target": "hw",
        "clock_mhz": 300,
    }
    assert build["timing"] == 0
    assert (shop.folder / "src" / "modmill_build.hpp").read_text() == build.header()
    assert "4 x 34 cores, limited by dsp" in printed
    assert re.search(r"Vitis HLS.* 1,100 .*\n.*Yosys.* 5,000 ", printed)
    assert str(shop.folder / "hw" / "modmill.xclbin") in printed
    assert bool(shop.calls("vitis_hls")) == (generation == "classic")


@pytest.mark.parametrize("name", boards.names())
def test_each_unit_has_its_own_slr_and_bank(shop, name):
    shop.build("--dry-run", "--clock", "250", board=name)
    board = boards.load(name)
    lines = (shop.folder / "hw" / "link.cfg").read_text().splitlines()
    assert f"nk=modmill_kernel:{board.slrs}" in lines
    for index, bank in enumerate(board.memory):
        unit = f"modmill_kernel_{index + 1}"
        assert {f"sp={unit}.batch:{bank}", f"sp={unit}.results:{bank}"} <= set(lines)
        assert (f"slr={unit}:SLR{index}" in lines) == (board.slrs > 1)
    assert (
        "freqHz=250000000:modmill_kernel_1.ap_clk" if board.is_zynq else "kernel_frequency=0:250"
    ) in lines


@pytest.mark.parametrize("name", ["u50", "u55c"])
def test_emulation_takes_one_core_a_unit_and_writes_its_configuration(shop, name):
    shop.build("--target", "hw_emu", board=name, fault="lowered")
    assert "cores=1," in shop.identity("hw_emu")["spec"]
    assert (shop.folder / "hw_emu" / "emconfig.json").exists()


@pytest.mark.parametrize(("target", "product"), [("hw", "sd_card.img"), ("hw_emu", "launch_hw_emu.sh")])
def test_an_sd_card_gets_linux_and_the_user_s_files(shop, target, product):
    files = [shop.file(name) for name in ("Image", "rootfs.ext4", "modmill")]
    shop.build("--target", target, "--linux-image", str(shop.home), "--sd-file", files[2], board="zcu104")
    assert set(files) | {"xilinx_zcu104_base_202320_1"} <= set(shop.calls("v++")[-1])
    assert (shop.folder / target / "package" / product).exists()
    assert shop.identity(target)["board"] == "zcu104"


@pytest.mark.parametrize(
    "real",
    [(), pytest.param(("bootgen", "dtc"), marks=pytest.mark.slow)],
    ids=["stand-ins", "real bootgen and dtc"],
)
def test_kria_firmware_is_a_bitstream_and_an_overlay_that_names_it(shop, real):
    if not all(shutil.which(program, path=shop.system_path) for program in real):
        pytest.skip("bootgen or dtc is not installed")
    shop.use_real(*real)
    platform = shop.file("own.xpfm")
    shop.build("--overlay", shop.file("pl.dtsi", OVERLAY), "--platform", platform, board="kv260")
    firmware = shop.folder / "hw" / "package" / "firmware"
    assert sorted(path.name for path in firmware.iterdir()) == ["modmill.bin", "modmill.dtbo", "shell.json"]
    assert b"modmill.bin" in (firmware / "modmill.dtbo").read_bytes()
    assert json.loads((firmware / "shell.json").read_text())["shell_type"] == "XRT_FLAT"
    assert shop.calls("platforminfo") == [["platforminfo", "--platform", platform]]
    if real:
        assert bytes.fromhex("665599aa") in (firmware / "modmill.bin").read_bytes()  # the sync word


@each_generation
def test_cosim_takes_the_short_cases_and_csim_the_usual_ones(shop, generation):
    for stage in ("csim", "cosim"):
        assert f"{stage}: all 3 cases are right" in shop.build("--stage", stage, generation=generation)
    assert (shop.folder / "csim.cases").read_text() == "depth \n"
    assert (shop.folder / "cosim.cases").read_text() == "depth --quick\n"


def xilinx_headers(build_folder):
    """Where CMake found them."""
    commands = (build_folder / "compile_commands.json").read_text()
    arguments = (word for entry in json.loads(commands) for word in shlex.split(entry["command"]))
    return next(word for word in arguments if word.startswith("/") and Path(word, "ap_fixed.h").exists())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kernel", "generation"),
    [
        *((kernel, "unified") for kernel in catalogue.load()),
        pytest.param("batch", "classic", marks=needs_tclsh),
    ],
)
def test_the_staged_bench_passes_as_unoptimized_cpp14(shop, kernel, generation):
    """As Vitis compiles it: there, a reference to a static constexpr member does not link."""
    build_folder = Path(os.environ.get("MODMILL_BUILD") or catalogue.ROOT / "build").absolute()
    shop.make_cases = build_folder / "hls_tests" / "make_cases"
    if not shop.make_cases.exists():
        pytest.skip("make_cases is not built")
    shop.monkeypatch.setenv("PATH", f"{shop.bin}:{shop.system_path}")
    shop.monkeypatch.setenv("STANDIN_CXXFLAGS", json.dumps(["-w", "-isystem", xilinx_headers(build_folder)]))
    spec = f"{kernel}:{catalogue.load()[kernel]['tests']['small']}"
    printed = shop.build("--stage", "cosim", spec=spec, generation=generation)
    assert re.search(r"cosim: all \d\d cases are right", printed)


@pytest.mark.parametrize("kernel", catalogue.load())
def test_the_staged_sources_are_complete(shop, kernel):
    shop.build("--dry-run", "--stage", "csynth", spec=kernel)
    for path in shop.folder.rglob("*.?pp"):
        for name in re.findall(r'#include "(.+)"', path.read_text()):
            assert (path.parent / name).exists() or (shop.folder / "src" / name).exists()


@needs_tclsh
def test_vitis_s_verilog_is_routed_out_of_context(shop):
    printed = shop.build("--stage", "route", "--clock", "250", board="u50")
    assert shop.calls("create_clock") == [["create_clock", "-name", "ap_clk", "-period", "4.0", "ap_clk"]]
    assert shop.calls("synth_design")[0][1:5] == ["-top", "modmill_kernel", "-part", "xcu50-fsvh2104-2-e"]
    assert re.search(r"Vivado, routed.* 1,100 .* 3\.875 ", printed)


@pytest.mark.slow
@needs_tclsh
def test_the_open_flow_s_verilog_is_routed_out_of_context(shop):
    pytest.importorskip("ziglang")
    shop.build("--stage", "route", "--rtl", "open", spec="batch:operand_bits=96,pes=3")
    (verilog,) = (shop.folder / "route_open" / "rtl").iterdir()
    top, port = shop.calls("synth_design")[0][2], shop.calls("get_ports")[0][1]
    assert re.search(rf"module {top}\s*\(\s*input wire {port}\b", verilog.read_text())


@needs_tclsh
@each_generation
def test_a_block_design_connects_every_bus_and_ends_in_a_bitstream(shop, generation):
    shop.build("--stage", "bitstream", board="kv260", generation=generation)
    assert (shop.folder / "block_design" / "modmill.bit").exists()
    connections = " ".join(call[4] for call in shop.calls("apply_bd_automation"))
    buses = re.findall(r"INTERFACE (m_axi|s_axi).* bundle=(\w+)", (catalogue.KERNELS / "top.cpp").read_text())
    assert buses
    for kind, bundle in buses:
        assert f"/kernel/{kind}_{bundle} " in connections


@pytest.mark.parametrize(
    ("fault", "options", "message"),
    [
        ("platform", "", "No platform with a name matching 'xilinx_u250"),
        ("part", "", "Part 'xcu250-figd2104-2L-e' is not installed.\nAdd the board's device family"),
        ("compile", "", "undeclared identifier 'limb'"),
        ("nothing", "", "it did not write kernel/hls/syn/report/csynth.xml"),
        ("cut", "", "csynth left an unreadable report"),
        ("ii", "", "II: run_clocks has II=2 (movers.hpp:7)"),
        ("unpipelined", "", "II: run_clocks was not pipelined"),
        ("estimate", "", "clock: estimated 2.9 ns"),
        ("large", "", "needs 99999 dsp"),
        ("link", "", "Design is not legally routed"),
        ("lowered", "", "reached 250 MHz, not 300 MHz"),
        ("bench", "--stage csim", "did not report every case right"),
        ("silent", "--stage csim", "did not report every case right"),
        ("cosim", "--stage cosim", "shows no pass"),
        *(
            pytest.param(*case, marks=needs_tclsh)
            for case in [
                ("part", "--tools classic", "Add the board's device family"),
                ("slack", "--stage route --accept-misses", "setup slack is -0.125 ns"),
                ("run", "--stage bitstream --board kv260", "implementation stopped: place_design ERROR"),
            ]
        ),
    ],
)
def test_a_fault_stops_the_build_with_its_cause(shop, fault, options, message):
    generation = "classic" if "classic" in options else "unified"
    assert message in shop.build(*options.split(), fault=fault, generation=generation, status=2)
    assert not list(shop.out.rglob("modmill.xclbin"))


def test_a_zynq_link_that_misses_timing_is_never_accepted(shop):
    options = ["--overlay", shop.file("pl.dtsi", OVERLAY), "--accept-misses"]
    assert "slack is -0.125 ns" in shop.build(*options, board="kv260", fault="slack", status=2)


def test_a_failed_package_leaves_the_last_good_xclbin(shop):
    shop.file("Image"), shop.file("rootfs.ext4")
    options = ["--linux-image", str(shop.home)]
    shop.build(*options, board="zcu104")
    options += ["--sd-file", shop.file("extra")]
    assert "lacks identity.json" in shop.build(*options, board="zcu104", fault="stripped", status=2)
    assert shop.identity()["board"] == "zcu104"


def test_only_steps_whose_inputs_changed_run_again(shop, tmp_path):
    kernels = shutil.copytree(catalogue.KERNELS, tmp_path / "kernels")
    shop.monkeypatch.setattr(project, "KERNELS", kernels)
    shop.build(fault="lowered", status=2)
    assert "warning: clock: the linker reached 250" in shop.build("--accept-misses")
    assert [call[1] for call in shop.calls("v++")] == ["--package"]
    with (kernels / "common" / "ram.hpp").open("a") as source:
        source.write("// changed\n")
    shop.build()
    assert [call[1] for call in shop.calls("v++")] == ["--compile", "--link", "--package"]


def test_what_is_missing_is_named_before_anything_runs(shop):
    assert "give --linux-image" in shop.build(board="zcu104", status=2)
    assert "give --overlay" in shop.build(board="kv260", status=2)
    assert "no firmware-name" in shop.build("--overlay", shop.file("pl.dtbo"), board="kv260", status=2)
    shop.make_cases.unlink()
    assert "use `make csim`" in shop.build("--stage", "csim", status=2)
    (shop.bin / "xclbinutil").unlink()
    assert "not on the PATH: xclbinutil. Source settings64.sh" in shop.build(status=2)
    assert shop.calls() == []


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("batch", "--board u999", "there are kv260, u250"),
        ("batch", "--clock 300000000", "the clock is in MHz"),
        ("batch:operand_bits=512", "--bits 2048", "do not fit"),
        ("batch", "--stage bitstream", "needs a Zynq board"),
        ("batch", "--rtl open", "goes with --stage route"),
    ],
)
def test_a_bad_request_is_refused(shop, spec, options, message):
    assert message in shop.build(*options.split(), spec=spec, status=2)


@each_generation
def test_a_dry_run_needs_no_tools_and_prints_commands_that_work(shop, generation):
    with shop.monkeypatch.context() as bare:
        bare.setenv("PATH", "")
        options = ["--board", "u50", "--dry-run", "--tools", generation, "--out-dir", str(shop.out)]
        assert cli.main(["build", "batch", *options]) == 0
    shop.install("vitis_hls")
    subprocess.run(["/bin/sh", "-e", "-c", shop.capsys.readouterr().out], check=True)
    assert json.loads(identity.stored_in(shop.folder / "hw" / "package" / "modmill.xclbin"))["board"] == "u50"


def test_two_builds_cannot_share_a_folder(shop):
    build = catalogue.resolve("batch", profile="vitis")
    with project.Project(build, boards.load("u250"), 300, "unified", shop.out).opened():
        assert "another build is running" in shop.build("--stage", "csynth", status=2)


def test_one_design_point_gives_a_report_with_its_violations(shop):
    build = catalogue.resolve("batch", 1024, "vitis")
    shop.monkeypatch.setenv("STANDIN_FAULT", "ii")
    report = vendor.synthesize(build, "u50", out=shop.out)
    assert (report.spec, report.unit, report.dsp, len(report.violations)) == (build.spec, "kernel", 33, 1)
    options = ["--flow", "vitis", "--board", "u50", "--bits", "2048", "--no-cycles", "--json"]
    assert cli.main(["synth", "batch", *options, "--out-dir", str(shop.out)]) == 1
    assert json.loads(shop.capsys.readouterr().out) == report.to_json()
    assert len(shop.calls("v++")) == 1


def test_cores_come_from_the_spec_or_from_a_report(shop):
    assert "batch:cores=1," in shop.build("--dry-run", spec="batch:CORES = 1")
    area = ["--dry-run", "--area", str(SAMPLES / "utilization_routed.rpt")]
    assert "1 x 8 cores, limited by uram" in shop.build(*area, board="kv260")  # 70% of 64, 5 each
    assert "reports of an area, not one" in shop.build("--area", str(SAMPLES), status=2)
    with pytest.raises(vendor.BuildError, match=r"one core \(900 dsp\) does not fit"):
        fit.cores_that_fit(Report("Yosys", dsp=900), boards.load("kv260"))
    # 70% of 288 block RAMs, less the movers' 8, at 2 + 30 a core.
    deep_fifos = Report("Yosys", bram_18k=2, details={"fifo_bram_18k": 30})
    assert fit.cores_that_fit(deep_fifos, boards.load("kv260")) == (6, "bram_18k")


def test_without_the_open_flow_a_build_asks_for_the_number_of_cores(shop):
    def missing(build):
        raise ToolError("the open flow needs the pyosys package")

    shop.monkeypatch.setattr(fit, "open_flow_report", missing)
    assert "or cores=N in the SPEC" in shop.build(status=2)
    assert "figures are not shown" in shop.build("--stage", "xo", spec="batch:cores=2")


def test_the_area_is_the_recorded_one_of_the_open_flow_s_twin(tmp_path, monkeypatch):
    twin = catalogue.resolve("batch:pes=7", 512, "xc7")
    (tmp_path / "batch").mkdir()
    shutil.copy(catalogue.KERNELS / "batch" / "kernel.json", tmp_path / "batch")
    monkeypatch.setattr(catalogue, "KERNELS", tmp_path)
    monkeypatch.setattr(measure, "measure", lambda build: Report("measured now", spec=build.spec))
    for unit in ("multiplier", "core"):
        measure.record(Report(f"recorded {unit}", spec=twin.spec, unit=unit), "batch")
    for spec, source in [("batch:pes=7,cores=9", "recorded core"), ("batch:pes=8", "measured now")]:
        assert fit.open_flow_report(catalogue.resolve(spec, 512, "vitis")).source == source


def own_board(shop, **changes):
    description = json.loads((boards.PLATFORM / "u50.json").read_text()) | changes
    (shop.home / "mine.json").write_text(json.dumps(description), encoding="utf-8-sig")
    return str(shop.home / "mine.json")


def test_a_board_is_one_file(shop):
    shop.build(board=own_board(shop, slrs=1, memory=["DDR[1]"]))
    assert shop.identity()["board"] == "mine"
    assert "sp=modmill_kernel_1.batch:DDR[1]" in (shop.folder / "hw" / "link.cfg").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"memory": ["HBM[0]", "HBM[0]"]}, "a different bank"),
        ({"part": "xcu50\nsyn.top=other"}, "Vivado part name"),
        ({"resources": {"lut": 1}}, "a whole number for each"),
        ({"bank": 1}, "unexpected keyword argument 'bank'"),
    ],
)
def test_a_faulty_board_file_is_named(shop, changes, message):
    assert re.search(f"mine.json: .*{message}", shop.build(board=own_board(shop, **changes), status=2))


@needs_tclsh
@pytest.mark.parametrize("text", [AWKWARD, "", "a\nb\\", "}"])
def test_text_stays_text_in_tcl(text):
    script = f"fconfigure stdout -encoding utf-8; puts -nonewline {project.tcl_word(text)}"
    assert (
        subprocess.run(["tclsh"], input=script.encode(), capture_output=True, check=True).stdout
        == text.encode()
    )


@needs_tclsh
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("synthesize", "invalid command name"),
        ("open_project -force x", "unknown option -force"),
        ("open_project x; open_solution s -flow_target alveo", "cannot be alveo"),
        ("csynth_design", "comes before"),
    ],
)
def test_the_stand_ins_reject_what_is_not_documented(shop, line, message):
    shop.install("vitis_hls")
    run = subprocess.run(
        ["vitis_hls", "-f", shop.file("x.tcl", line)], capture_output=True, text=True, check=False
    )
    assert run.returncode == 1
    assert message in run.stdout


def test_make_passes_its_variables_as_they_are(shop):
    shop.use_real("make")
    shop.script("modmill-hls", 'printf "%s\\n" "$@"')
    (shop.home / ".venv").mkdir()
    shop.file(".venv/installed")
    rules = ["-s", "-f", str(boards.PLATFORM / "vendor.mk"), f"BIN={shop.bin}"]
    variables = ["KERNEL=hscm:pes=8", f"BOARD={AWKWARD}.json", "BITS=4096", "OPTIONS=--clock 250"]
    run = subprocess.run(
        ["make", *rules, "xo", *variables], cwd=shop.home, capture_output=True, text=True, check=True
    )
    assert run.stdout.splitlines() == [
        *["build", "hscm:pes=8", "--board", f"{AWKWARD}.json", "--bits", "4096"],
        *["--target", "hw", "--stage", "xo", "--clock", "250"],
    ]
