"""Kernels, users' reports, the papers and the peers, side by side.

comparison      `compare`, which gathers rows, and the Comparison that it returns
row             one design's figures, and what follows from them
published.json  other people's figures, each with its source
projection      how many cores a board holds
tables          the columns, for a terminal, Markdown and HTML
plots, page     the figures, and the HTML page that holds them
"""

from modmill.compare.comparison import Comparison, compare
from modmill.compare.row import Row

__all__ = ["Comparison", "Row", "compare"]
