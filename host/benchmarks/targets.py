"""Measures the host's speed and memory beside their targets: `make bench`. Run it on an idle machine."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROUNDS = 3
SECONDS = 2
DSP_CYCLE_TARGETS = {2048: 12.0, 3072: 40.0, 4096: 95.0}  # millions
STREAM_LINES = 200_000
HOST_WORK = Path(__file__).resolve().parents[2] / "build/host/benchmarks/host_work"


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def bench(modmill: str, *arguments: object) -> Any:
    return json.loads(output_of(modmill, "bench", "--json", *arguments))


def openssl_speed(processes: int) -> float:
    """Private RSA-2048 operations a second, by the wall clock."""
    table = output_of(
        "openssl", "speed", "-elapsed", "-mr", "-seconds", SECONDS, "-multi", processes, "rsa2048"
    )
    return sum(float(line.split(":")[4]) for line in table.splitlines() if line.startswith("Got: +F2:"))


def stream(modmill: str) -> tuple[float, float]:
    """Peak megabytes and lines a second, for a long input from a pipe."""
    with tempfile.TemporaryDirectory() as folder:
        key = Path(folder) / "key.pem"
        output_of("openssl", "genrsa", "-out", key, 2048)
        start = time.monotonic()
        command = [modmill, "decrypt", "--key", str(key), "--padding", "pkcs1"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            assert process.stdin is not None
            process.stdin.writelines(os.urandom(255).hex().encode() + b"\n" for _ in range(STREAM_LINES))
            process.stdin.flush()
            status = Path(f"/proc/{process.pid}/status").read_text(encoding="ascii")
        if process.returncode != 0:
            raise SystemExit("the long input did not decrypt")
        return int(status.split("VmHWM:")[1].split()[0]) / 1000, STREAM_LINES / (time.monotonic() - start)


def show(name: str, value: float, target: float, *, at_most: bool = False) -> None:
    met = value <= target if at_most else value >= target
    print(
        f"{name:<52} {value:>9.2f}  {'<=' if at_most else '>='} {target:<6} {'met' if met else 'MISSED'}",
        flush=True,
    )


def show_host_work(modmill: str) -> None:
    """What feeding a card costs (host_work.cpp)."""
    rounds = [json.loads(line) for line in output_of(HOST_WORK).splitlines()]
    median = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}
    host_us, public_us = median["host_us"], median["public_us"]
    print(f"host work, RSA-2048: {host_us:.1f} us; OpenSSL's public operation: {public_us:.1f} us")
    show("host work over a public operation", median["ratio"], 2.5, at_most=True)
    show("host work: 2 threads over 1", median["scaling"], 1.8)
    print(f"  by processor time, which other programs hardly move: {median['cpu_scaling']:.2f}")
    projections = bench(modmill, "--device", "sim", "--seconds", 0)["projections"]
    u250 = max(row["ops_per_second"] for row in projections if row["board"] == "u250")
    print(f"a projected U250, at {u250:.0f} a second, keeps {u250 * host_us / 1e6:.1f} host cores busy")


def main(modmill: str) -> None:
    processors = len(os.sched_getaffinity(0))
    print(f"{processors} processors, load {os.getloadavg()[0]:.1f}; rates are medians of {ROUNDS} rounds")
    show_host_work(modmill)
    for bits, target in DSP_CYCLE_TARGETS.items():
        dsp_cycles = bench(modmill, "--bits", bits, "--seconds", 0)["dsp_cycles_per_op"]
        if dsp_cycles is None:
            print(f"batch has no recorded area for RSA-{bits}")
        else:
            show(f"batch, RSA-{bits}: M DSP-cycles", dsp_cycles / 1e6, target, at_most=True)

    def rate(device: str, threads: int) -> float:
        return float(
            bench(modmill, "--device", device, "--threads", threads, "--seconds", SECONDS)["ops_per_second"]
        )

    pairs = [(rate("sim", 1), rate("sim", 2)) for _ in range(ROUNDS)]
    show("sim, RSA-2048: decryptions a second, 1 thread", statistics.median(one for one, _ in pairs), 20)
    show("sim: 2 threads over 1", statistics.median(two / one for one, two in pairs), 1.8)
    ratios = [rate("cpu", processors) / openssl_speed(processors) for _ in range(ROUNDS)]
    show("cpu over `openssl speed`", statistics.median(ratios), 0.9)
    megabytes, per_second = stream(modmill)
    show(f"peak MB for {STREAM_LINES} lines, at {per_second:.0f} a second", megabytes, 100, at_most=True)


if __name__ == "__main__":
    main(sys.argv[1])
