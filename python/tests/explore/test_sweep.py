"""`modmill-hls sweep`. AMD's tools are stand-ins; the open flow and the cluster are real."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from modmill import catalogue
from modmill.sweep import grid, run, sweep

STANDIN = Path(__file__).parents[1] / "amd_standins" / "tools.py"
VITIS = ("sweep", "hscm", "--flow", "vitis", "--no-cycles", "--json")
DEADLINE_SECONDS = 300


def install_vitis(folder, first=""):
    """The environment of a machine whose v++ runs the shell command `first`, and then the stand-in."""
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    standin = shlex.join([sys.executable, "-IS", str(STANDIN), "v++"])
    (folder / "bin" / "v++").write_text(f'#!/bin/sh\n{first}\nexec {standin} "$@"\n')
    (folder / "bin" / "v++").chmod(0o700)
    (folder / "calls").write_text("")
    return {
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}",
        "MODMILL_CACHE": str(folder / "cache"),
        "STANDIN_RECORD": str(folder / "calls"),
        "STANDIN_FAULT": "",
    }


@pytest.fixture
def vitis(tmp_path, monkeypatch):
    def install(first=""):
        for name, value in install_vitis(tmp_path, first).items():
            monkeypatch.setenv(name, value)
        return lambda: len((tmp_path / "calls").read_text().splitlines())

    return install


def pes_of(printed):
    return [catalogue.resolve(report["spec"])["pes"] for report in json.loads(printed)]


def wait_for(condition):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_grid_is_every_combination_once(hls):
    axes = ["--vary", "PES=8..16..8", "word_bits=16, 17,16", "--bits", "1024,2048", "--board", "u50", "kv260"]
    lines = hls("sweep", "hscm:window=4", *axes, "--flow", "vitis", "--dry-run").out.splitlines()
    assert len(set(lines)) == len(lines) == 16
    assert "hscm:pes=8,window=4,word_bits=17 for RSA-1024 on kv260" in lines
    assert len(hls("sweep", "hscm", *axes, "--dry-run").out.splitlines()) == 8  # Yosys knows no board


def test_a_tile_that_is_asked_for_is_the_one_projected():
    (plain,), (chosen,) = grid("batch"), grid("batch", {"limb_bits": [25]})
    assert (plain.build["limb_bits"], plain.on_board["limb_bits"], chosen.on_board["limb_bits"]) == (
        25,
        27,
        25,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary", "pes=4,999"], "pes is a whole number"),
        (["--vary", "pez=4"], "no parameter 'pez'"),
        (["--vary", "pes"], "NAME=VALUES"),
        (["--vary", "pes=9..4"], "NAME=VALUES"),
        (["--vary", "pes=4", "pes=5"], "once for each name"),
        (["--vary", "pes=2..999999999"], "1 to 10,000 points"),
        (["--vary", "operand_bits=64", "--bits", "2048"], "RSA-2048 does not fit"),
        (["--bits", "big"], "whole numbers"),
        (["--board", "u999"], "no board"),
        (["--jobs", "0"], "--jobs is 1 or more"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_runs(hls, tmp_path, arguments, message):
    assert message in hls("sweep", "hscm", *arguments, status=2).err
    assert not (tmp_path / "modmill-out").exists()


def test_a_failed_point_ends_nothing_and_a_second_run_does_only_that(hls, vitis, tmp_path, monkeypatch):
    vitis("if grep -q pes=5, src/modmill_build.hpp; then echo 'ERROR: no licence'; exit 1; fi")
    printed = hls(*VITIS, "--vary", "pes=4..6", status=1)
    assert pes_of(printed.out) == [4, 6]
    assert all(text in printed.err for text in ("hscm:pes=5 for RSA-2048 on u250 FAILED", "no licence"))

    calls = vitis()
    printed = hls(*VITIS, "--vary", "pes=4..6")
    assert (pes_of(printed.out), calls()) == ([4, 5, 6], 1)
    assert "2 are done already" in printed.err
    rows = json.loads(hls("compare", "modmill-out/sweep/sweep.json", "--only-reports", "--json").out)
    assert [(row["name"].split()[0], row["lut"]) for row in rows] == [
        (f"hscm:pes={n}", 1100) for n in (4, 5, 6)
    ]

    # Once the source has moved on nothing is reused, and a machine that has not moved with it refuses.
    monkeypatch.setattr(run, "source_digest", lambda *_: "edited")
    assert "other kernel sources" in hls(*VITIS, "--vary", "pes=4", status=2).err
    assert pes_of((tmp_path / "modmill-out/sweep/sweep.json").read_text()) == [4, 5, 6]


def test_points_run_side_by_side(hls, vitis, tmp_path):
    """Each waits for the other to begin."""
    (tmp_path / "begun").mkdir()
    begun = shlex.quote(str(tmp_path / "begun"))
    vitis(
        f"touch {begun}/$$; n=0; until [ $(ls {begun} | wc -l) = 2 ]; do"
        f" [ $((n += 1)) -lt {10 * DEADLINE_SECONDS} ] || exit 1; sleep 0.1; done"
    )
    assert pes_of(hls(*VITIS, "--vary", "pes=4,5", "--jobs", 2).out) == [4, 5]


@pytest.mark.slow
def test_the_open_flow_measures_each_point_and_names_one_that_cannot_compile(hls):
    spec = "batch:operand_bits=96,pes=3,table=uram"  # which the open flow's own tests leave in the cache
    printed = hls("sweep", spec, "--vary", "limb_bits=16,25", "--board", "kv260", status=1)
    assert "digit_bits must be less than limb_bits" in printed.err
    assert "kv260" in printed.out
    (row,) = json.loads(hls("compare", "modmill-out/sweep/sweep.json", "--only-reports", "--json").out)
    assert (row["dsp"], row["uram"], row["key_bits"]) == (6, 1, 192)  # two DSPs a PE
    assert row["kv260_ops_per_second"] == pytest.approx(row["kv260_copies"] * 300e6 / row["cycles_per_op"])


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_finishes(tmp_path):
    """Each worker has folders of its own. One hangs in its first point, and is killed there."""
    import distributed

    board = json.loads((catalogue.ROOT / "platform" / "u50.json").read_text()) | {"part": "xcmine-1"}
    (tmp_path / "mine.json").write_text(json.dumps(board))
    points = grid("hscm", {"pes": [4, 5, 6, 7]}, boards=["mine.json"], flow="vitis", cycles=False)
    (tmp_path / "mine.json").unlink()
    workers = []

    def start_worker(name, address, first=""):
        environment = os.environ | install_vitis(tmp_path / name, first)
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1"]
        command += [
            "--no-nanny",
            "--no-dashboard",
            "--host",
            "127.0.0.1",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        workers.append(
            subprocess.Popen(command, cwd=tmp_path / name, env=environment, start_new_session=True)
        )

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with ThreadPoolExecutor(1) as thread, distributed.LocalCluster(n_workers=0, **local) as cluster:
        try:
            running = thread.submit(sweep, points, "out", scheduler=cluster.scheduler_address)
            marker = tmp_path / "hanging"
            hang = f"touch {shlex.quote(str(marker))}; sleep {2 * DEADLINE_SECONDS}"
            start_worker("doomed", cluster.scheduler_address, hang)
            wait_for(marker.exists)
            start_worker("sound", cluster.scheduler_address)
            wait_for(lambda: any((tmp_path / "out" / "points").glob("*.json")))
            assert not running.done()
            os.killpg(workers[0].pid, signal.SIGKILL)
            outcome = running.result(DEADLINE_SECONDS)
        finally:
            for worker in workers:
                with suppress(ProcessLookupError):
                    os.killpg(worker.pid, signal.SIGKILL)
                worker.wait()

    assert outcome.failures == []
    assert [report.spec for report in outcome.reports] == [point.build.spec for point in points]
    assert all(Path(report.path).is_relative_to(tmp_path / "sound") for report in outcome.reports)
    settings = [path.read_text() for path in (tmp_path / "sound").rglob("kernel.cfg")]
    assert ["xcmine-1" in text for text in settings] == [True] * 4
    assert not (tmp_path / "out" / "work").exists()
    # All is here now, so a second run needs no cluster.
    assert sweep(points, "out", scheduler=cluster.scheduler_address).reused == 4
