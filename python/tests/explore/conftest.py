"""These tests run both commands: `modmill` from the build folder, and `modmill-hls` from this checkout."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from modmill import catalogue, cli


@pytest.fixture(autouse=True)
def commands(tmp_path, monkeypatch):
    build = Path(os.environ.get("MODMILL_BUILD") or catalogue.ROOT / "build")
    script = tmp_path / "bin" / "modmill-hls"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m modmill.cli "$@"\n')
    script.chmod(0o700)
    monkeypatch.setenv("MODMILL_HLS", str(script))
    monkeypatch.setenv("MODMILL", str(build / "modmill"))
    monkeypatch.setenv("PYTHONPATH", str(catalogue.ROOT / "python"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def hls(capsys):
    """Runs `modmill-hls`, and returns what it printed."""

    def run(*arguments, status=0):
        result = cli.main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert result == status, printed.err
        return printed

    return run
