channels: [conda-forge]
dependencies:
  - python=3.11
  - jsonschema
  - numpy=2.4.6
  - pandas=3.0.6
  - pytorch=2.13.0
  - pyyaml
  - scikit-learn=1.9.1
  - scipy=1.17.1
