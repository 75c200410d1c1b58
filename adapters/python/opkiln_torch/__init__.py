"""The operators of opkiln in PyTorch, torchvision and mmcv."""

import os

# Idle OpenMP threads would spin for 200 ms, and take cores from the backend that is timed in turns with this one.
os.environ.setdefault("KMP_BLOCKTIME", "1")
