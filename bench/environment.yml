channels:
  - conda-forge
dependencies:
  - pytorch-cpu=2.13
  - diffusers
  - scipy
  - scikit-learn
  - mpmath
  - onnxruntime
  - pandas
  - pyarrow
  - pillow
  - safetensors
