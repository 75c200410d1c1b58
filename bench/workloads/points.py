"""PointPillars and SECOND on a scan of KITTI's size, and PointNet++."""

import mmcv.ops as mm
import torch
from scipy.spatial import cKDTree
from torch import Tensor

from workloads.model import Peer, Race, Shape, Sizes, workload


def lidar(count: int) -> Tensor:
    """Rows (x, y, z, intensity): dense near the sensor, and mostly on the ground."""
    r, a = 2 + 66 * torch.rand(count) ** 2, (torch.rand(count) - 0.5) * 2.4
    z = torch.where(torch.rand(count) < 0.7, -1.7 + 0.03 * torch.randn(count), -1.7 + 2.5 * torch.rand(count))
    return torch.stack([r * a.cos(), r * a.sin(), z, torch.rand(count)], 1)


def cloud(count: int) -> Tensor:
    return lidar(count)[:, :3].contiguous()


@workload(3)
def voxelization(n: Sizes) -> Race:
    points, size, bounds = lidar(n(120000)), [0.16, 0.16, 4.0], [0, -39.68, -3, 69.12, 39.68, 1]
    outputs = [Shape([40000, 32, 4]), *(Shape(shape, torch.int32) for shape in ([40000, 3], [40000], [1]))]
    peers: dict[str, Peer] = {"mmcv": lambda: mm.voxelization(points, size, bounds, 32, 40000, True)}
    params = "voxelization_param { max_points: 32 max_voxels: 40000 }"
    return Race("voxelization", params, [points, torch.tensor(size), torch.tensor(bounds)], outputs, peers)


def tree_query(known: Tensor, queries: Tensor, k: int, **limits: float) -> dict[str, Peer]:
    return {"scipy k-d tree": lambda: cKDTree(known.numpy()).query(queries.numpy(), k, workers=torch.get_num_threads(), **limits)}


@workload(3)
def three_nn(n: Sizes) -> Race:
    queries, known = cloud(n(16384)), cloud(n(4096))
    outputs = [Shape([1, len(queries), 3]), Shape([1, len(queries), 3], torch.int32)]
    return Race("three_nn_forward", "", [queries[None], known[None]], outputs, tree_query(known, queries, 3))


@workload(3)
def ball_query(n: Sizes) -> Race:
    points = cloud(n(16384))
    centres = points[: n(4096)]
    peers = tree_query(points, centres, 32, distance_upper_bound=0.8)  # the nearest 32: the closest job that it has
    params = "ball_query_param { max_radius: 0.8 nsample: 32 }"
    return Race("ball_query", params, [centres[None], points[None]], [Shape([1, len(centres), 32], torch.int32)], peers)


@workload(50)
def points_in_boxes(n: Sizes) -> Race:
    points, k = cloud(n(120000))[None], n(100)
    boxes = torch.cat([cloud(k), torch.tensor([4.0, 1.8, 1.6]).expand(k, 3), 3 * torch.rand(k, 1)], 1)[None]
    peers: dict[str, Peer] = {"mmcv": lambda: mm.points_in_boxes_cpu(points, boxes)}
    return Race("points_in_boxes", "", [points, boxes], [Shape([1, points.shape[1]], torch.int32)], peers)


@workload(1.5)
def sparse_conv(n: Sizes) -> Race:
    steps = torch.tensor([1 << 20, 1 << 10, 1])
    keys, c = (((cloud(n(60000)) + torch.tensor([1, 80, 4])) / 0.2).long() @ steps).unique(), n(64, 4)
    pairs, links = torch.full((27, 2, len(keys)), -1, dtype=torch.int32), []
    for k, step in enumerate(torch.cartesian_prod(*[torch.tensor([1, 0, -1])] * 3) @ steps):
        to = torch.searchsorted(keys, keys + step).clamp(max=len(keys) - 1)
        source = (keys[to] == keys + step).nonzero()[:, 0]
        links.append((source, to[source]))
        pairs[k, :, : len(source)] = torch.stack(links[-1])
    x, w, centre = torch.randn(len(keys), c), torch.randn(27, c, c) / 24, 13

    def peer() -> Tensor:
        y = x @ w[centre]
        for k, (source, to) in enumerate(links):
            if k != centre:
                y.index_add_(0, to, x.index_select(0, source) @ w[k])
        return y

    counts = [len(source) for source, _ in links]
    params = f"indice_convolution_forward_param {{ num_active_out: {len(x)} sub_m: 1 indice_num: {counts} }}"
    return Race("indice_convolution_forward", params, [x, w.view(3, 3, 3, c, c), pairs], [peer()], {"torch mm": peer})
