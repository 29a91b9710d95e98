"""A grid of builds through either flow.

grid    the points that a SPEC and its axes name
point   one point, measured wherever it is sent
run     `sweep`: what is done already, the threads or the cluster, and the results
"""

from modmill.sweep.grid import grid
from modmill.sweep.point import Point
from modmill.sweep.run import Outcome, sweep

__all__ = ["Outcome", "Point", "grid", "sweep"]
