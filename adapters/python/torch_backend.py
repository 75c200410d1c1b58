"""The PyTorch backend: opkiln test --backend 'exec:python torch_backend.py --device cuda' CASES"""

from __future__ import annotations

import argparse
import importlib
import pkgutil

import opkiln
import opkiln_torch
from opkiln_torch.device import Device

MODULES = [importlib.import_module(f"opkiln_torch.{module.name}") for module in pkgutil.iter_modules(opkiln_torch.__path__)]
OPERATORS = {name: op for module in MODULES for name, op in getattr(module, "OPERATORS", {}).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="cpu, cuda, npu or mlu, with a number if need be, as in cuda:1")
    parser.add_argument("--no-mmcv", action="store_true", help="use PyTorch's composites even where mmcv has a kernel")
    args = parser.parse_args()
    kind = args.device.partition(":")[0]
    if kind in ("npu", "mlu"):
        importlib.import_module(f"torch_{kind}")  # which teaches torch the device
    device = Device(args.device, OPERATORS, use_mmcv=not args.no_mmcv)
    opkiln.serve(device.load, device.describe())


if __name__ == "__main__":
    main()
