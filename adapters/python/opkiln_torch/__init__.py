"""The operators of opkiln in PyTorch, torchvision and mmcv."""
