"""Area, clock and cycle figures, from our own flows or from vendor tools' report files."""

from modmill.reports.record import Report

__all__ = ["Report"]
