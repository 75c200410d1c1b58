"""RetinaNet's loss, and the statistics of batch normalisation."""

import torch
import torchvision.ops as tv
from torch.nn.functional import one_hot

from workloads.model import Peer, Race, Sizes, workload


@workload(8)
def focal_loss(n: Sizes) -> Race:
    x = 2 * torch.randn(n(40000), n(80)) - 2
    target = torch.randint(x.shape[1] + 1, (len(x),))
    hot = one_hot(target, x.shape[1] + 1)[:, :-1].float()
    peers: dict[str, Peer] = {"torchvision": lambda: tv.sigmoid_focal_loss(x, hot, 0.25, 2)}
    params = "focal_loss_sigmoid_forward_param { reduction: LOSS_REDUCTION_NONE alpha: 0.25 gamma: 2 }"
    return Race("focal_loss_sigmoid_forward", params, [x, target.int()], [peers["torchvision"]()], peers)


@workload(1.1)
def batchnorm_stats(n: Sizes) -> Race:
    x = torch.randn(n(16), 56, 56, n(128, 4)) + 3
    nchw = x.permute(0, 3, 1, 2)
    peers: dict[str, Peer] = {
        "torch var_mean": lambda: torch.var_mean(x, (0, 1, 2), correction=0),
        "torch batch norm": lambda: torch.batch_norm_update_stats(nchw, None, None, 0.1),
    }
    variance, mean = torch.var_mean(x.double(), (0, 1, 2), correction=0)
    outputs = [mean.float(), (variance + 1e-5).rsqrt().float()]
    return Race("sync_batchnorm_stats", "sync_batchnorm_stats_param { eps: 1e-5 }", [x], outputs, peers, layout="NHWC")
