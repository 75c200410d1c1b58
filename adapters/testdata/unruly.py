"""A transform that does what its alpha says. adapters_test.go has the list."""

import numpy as np

import opkiln


def transform(call: opkiln.Call) -> None:
    x, y = call.inputs[0].array, call.outputs[0].array
    deed = call.params["alpha"]
    print("deed", deed)
    kept = y[-1]
    y[:] = deed * x + call.params["beta"]
    if deed in (2, 3, 4):
        step = {2: y.strides[0] * len(y), 3: -4, 4: 4}[deed]
        np.lib.stride_tricks.as_strided(y, [2], [step])[1] = 0
    elif deed == 5:
        x[:2] = x[1::-1]
    elif deed == 6:
        y[-1] = kept
    elif deed == 7:
        raise opkiln.Decline("not today")
    elif deed == 8:
        raise ValueError("100% wrong\nin two lines")
    elif deed == 9:
        raise opkiln.Fatal("spoilt")
    elif deed == 10:
        raise opkiln.Fault("out_of_bounds", "seen on the device")


def algorithms(call: opkiln.Call) -> list[opkiln.Algorithm]:
    return [opkiln.Algorithm("eng1{k2=3}", 64, call.algorithm), opkiln.Algorithm("b", declined="too slow")]


opkiln.serve(opkiln.on_host({"transform": transform}), "a device", algorithms)
