channels: [conda-forge]
dependencies:
  - python=3.11
  - jsonschema
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pot=0.9.6.post1
  - pyyaml
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - pip
  - pip:
      - imbalanced-learn==0.14.2  # the conda-forge build does not yet allow this scikit-learn
