channels: [conda-forge]
dependencies:
  - python=3.11
  - jinja2
  - jsonschema
  - matplotlib-base=3.11.2
  - nibabel=5.4.2
  - numpy=2.4.6
  - pandas=3.0.6
  - pillow=12.3.0
  - plotly=7.1.0
  - pyyaml
  - scipy=1.17.1
