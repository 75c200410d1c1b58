"""ONNX Runtime as a peer."""

from collections.abc import Sequence

import numpy as np
import onnx.helper as oh
import onnxruntime
import torch
from torch import Tensor

from workloads.model import Peer


def ort(op: str, inputs: list[Tensor], constants: int = 0, **attrs: float | Sequence[int]) -> Peer:
    """One ONNX Runtime operator. The last `constants` inputs are weights, which it may pack ahead of time."""
    arrays = {f"x{i}": np.ascontiguousarray(t.numpy()) for i, t in enumerate(inputs)}
    kinds = {name: oh.np_dtype_to_tensor_dtype(a.dtype) for name, a in arrays.items()}
    fed = dict(list(arrays.items())[: len(arrays) - constants])
    graph = oh.make_graph(
        [oh.make_node(op, list(arrays), ["y"], **attrs)],
        "g",
        [oh.make_tensor_value_info(k, kinds[k], a.shape) for k, a in fed.items()],
        [oh.make_empty_tensor_value_info("y")],
        [oh.make_tensor(k, kinds[k], a.shape, a.tobytes(), raw=True) for k, a in arrays.items() if k not in fed],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    model = oh.make_model(graph, opset_imports=[oh.make_opsetid("", 19)], ir_version=10)
    runtime = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: runtime.run(None, fed)
