# The libraries that race.py and formats.py time opkiln against:
#   micromamba create -y -p DIR -f bench/peers.yml
channels: [conda-forge]
dependencies:
  - python=3.11
  - pytorch=2.10=cpu_mkl*
  - torchvision=*=cpu*
  - mmcv=2.2.0=cpu*
  - onnxruntime=*=*cpu
  - onnx
  - py-opencv
  - numpy
  - ml_dtypes
  - scipy
