"""Area, clock and cycle figures, from our own flows or from vendor tools' report files.

record              the Report that all of them fill
reader              recognises a file by its content, and searches folders
hls, vivado, vpp    a parser for each kind of report, by the tool that writes it
text                the fields and tables that text reports are made of
"""

from modmill.reports.reader import Reading, read_report, read_reports
from modmill.reports.record import Report
from modmill.reports.text import ReportError

__all__ = ["Reading", "Report", "ReportError", "read_report", "read_reports"]
