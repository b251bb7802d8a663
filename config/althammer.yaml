# The reduction paper's Althammer cohort: rat microglia against oxytocinergic neurons.
datasets:
  althammer:
    kind: swc
    source:
      neuromorpho:
        query: {archive: Althammer, species: rat, brain_region: hypothalamus}
        groups:
          microglia: {cell_type: microglia}
          oxytocinergic: {cell_type: oxytocinergic}
    reduce: {resolutions: [0.8, 0.6, 0.4]}
    feature_sets: [summary37, summary17]
    classify: {models: [svm]}
