channels: [conda-forge]
dependencies:
  - python=3.11
  - charset-normalizer
  - h5py=3.16.0
  - jsonschema
  - nibabel=5.4.2
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - python-igraph=1.0.0
  - pyyaml
  - scikit-image=0.26.0
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - pip
  - pip:
      - python-calamine==0.12.0
