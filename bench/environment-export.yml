# For export_onnx.py alone: conda-forge has no onnx or torchvision that go with the PyTorch of environment.yml.
channels:
  - conda-forge
dependencies:
  - pytorch-cpu=2.10
  - torchvision
  - onnx
