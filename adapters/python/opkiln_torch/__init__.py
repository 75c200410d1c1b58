"""The operators of opkiln in PyTorch, torchvision and mmcv.

Each module of operators has OPERATORS, which maps a name to the function that makes a Plan of a Job; see job.py.
"""

import os

# Idle OpenMP threads would spin for 200 ms, and take cores from the backend that is timed in turns with this one.
os.environ.setdefault("KMP_BLOCKTIME", "1")
