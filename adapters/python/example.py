"""A backend in Python. Try: opkiln hunt log div --backend 'exec:python example.py'"""

import numpy as np

import opkiln


def log(call: opkiln.Call) -> None:
    function = {"MLUOP_LOG_E": np.log, "MLUOP_LOG_2": np.log2, "MLUOP_LOG_10": np.log10}[call.params["log_base"]]
    function(call.inputs[0].array, out=call.outputs[0].array)


def div(call: opkiln.Call) -> None:
    x, y = call.inputs
    if x.dtype != "float32":
        raise opkiln.Decline("only float32")
    np.divide(x.array, y.array, out=call.outputs[0].array)


opkiln.serve(opkiln.on_host({"log": log, "div": div}))
