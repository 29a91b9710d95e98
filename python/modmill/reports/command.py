"""``modmill-hls report``."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from modmill.reports.reader import read_reports
from modmill.reports.table import print_reports


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "read Vitis HLS, Vivado and v++ reports"
    parser = commands.add_parser("report", help=summary, description=summary)
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="+", help="a report, or a folder to search")
    parser.add_argument("--json", action="store_true", help="print a list of report objects")
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    reading = read_reports(*arguments.paths)
    if arguments.json:
        print(json.dumps([report.to_json() for report in reading.reports], indent=2))
    elif reading.reports:
        print_reports(reading.reports)
    for error in reading.errors:
        print(f"modmill-hls: {error}", file=sys.stderr)
    if not reading.errors:
        return 0
    return 1 if reading.reports else 2
