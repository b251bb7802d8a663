channels: [conda-forge]
dependencies:
  - python=3.11
  - jsonschema
  - nibabel=5.4.2
  - nilearn=0.13.1
  - numba=0.68.0
  - numpy=2.4.6
  - osmnx=2.1.0
  - pandas=3.0.6
  - pillow=12.3.0
  - pyyaml
  - scipy=1.17.1
  - urllib3
