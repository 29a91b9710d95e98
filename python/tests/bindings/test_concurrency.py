"""Threads, futures, progress and Ctrl-C. Events order the steps, so a busy machine changes no outcome."""

import asyncio
import concurrent.futures
import signal
import subprocess
import sys
import threading

import pytest

DEADLINE = 120
LONG = [b"\2"] * 200_000  # many minutes on sim


def start_long_batch(card, key):
    started = threading.Event()
    future = card.submit(card.decrypt, key, LONG, "none", progress=lambda *_: started.set())
    assert started.wait(DEADLINE)
    return future


def test_the_gil_is_released(sim, key):
    """Threads are not made to take turns here, so the other runs only if the batch lets go of the GIL."""
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    other.start()

    def stop_once_it_ran(*_):
        if ran:
            raise InterruptedError

    interval = sys.getswitchinterval()
    sys.setswitchinterval(DEADLINE)
    try:
        go.set()
        with pytest.raises(InterruptedError):
            sim.decrypt(key, LONG[:2000], "none", progress=stop_once_it_ran)
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_threads_share_an_accelerator(device, key, encrypt, request):
    card = request.getfixturevalue(device)
    batches = [[b"%d of %d" % (item, thread) for item in range(5)] for thread in range(8)]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda batch: card.decrypt(key, encrypt(batch)), batches)) == batches
    assert card.statistics.operations == 40


def test_asyncio_awaits_results_and_errors(cpu, key, encrypt):
    async def main():
        calls = [cpu.submit(cpu.decrypt, key, encrypt([b"m"])), cpu.submit(cpu.mulmod, [3], [5], modulus=7)]
        assert await asyncio.gather(*calls) == [[b"m"], [1]]
        with pytest.raises(ValueError, match="positive"):
            await cpu.submit(cpu.mulmod, [3], [5], 0)

    asyncio.run(main())


def test_an_asyncio_timeout_stops_the_batch(sim, key, encrypt):
    future = start_long_batch(sim, key)

    async def main():
        await asyncio.wait_for(future, 0.01)

    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(main())
    assert concurrent.futures.wait([future], DEADLINE).done
    assert sim.statistics.operations < len(LONG)
    assert sim.decrypt(key, encrypt([b"still works"])) == [b"still works"]


def test_close_waits_for_submitted_calls(sim, key, encrypt):
    futures = [sim.submit(sim.decrypt, key, encrypt([b"m"])) for _ in range(5)]
    sim.close()
    assert [future.result(0) for future in futures] == [[b"m"]] * 5
    with pytest.raises(ValueError, match="closed"):
        sim.decrypt(key, [])


def test_an_exception_in_the_with_block_stops_them(sim, key):
    future = start_long_batch(sim, key)
    with pytest.raises(ZeroDivisionError), sim:
        raise ZeroDivisionError
    assert isinstance(future.exception(0), concurrent.futures.CancelledError)


@pytest.mark.parametrize(
    "call", ["card.decrypt(*batch, **ready)", "card.submit(card.decrypt, *batch, **ready).result()"]
)
def test_ctrl_c(call):
    script = f"""
import signal, modmill
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
card = modmill.Accelerator("batch", "sim", threads=1)
batch = modmill.Key.generate(1024), [b"2"] * 200_000, "none"
ready = dict(progress=lambda *_: print(flush=True))
{call}
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=DEADLINE)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT
    assert errors.endswith("KeyboardInterrupt\n")


def test_progress(sim, key, capsys):
    seen = []
    sim.decrypt(key, [b"\2"] * 40 + [bytes(999)], "none", progress=lambda *counts: seen.append(counts))
    assert seen == sorted(seen)
    assert seen[-1] == (41, 41)
    assert capsys.readouterr().err == ""
    sim.mulmod([2, 3], [4, 5], 101, progress=True)
    assert "2/2" in capsys.readouterr().err


def test_progress_may_raise_to_stop(sim, key):
    with pytest.raises(ZeroDivisionError):
        sim.decrypt(key, LONG, "none", progress=lambda *_: 1 / 0)
    assert sim.statistics.operations < len(LONG)
