"""The workloads of race.py: shapes from real models, and every peer that runs each on a CPU. Each family has a module.

A peer gets its input in the layout that it prefers, prepared outside the timing. A target is peer time / opkiln time.
"""

from workloads import array, boxes, dense, points, pointwise, train, vision
from workloads.model import REGISTERED

ALL = [w for family in (vision, boxes, points, dense, pointwise, array, train) for w in REGISTERED[family.__name__]]
