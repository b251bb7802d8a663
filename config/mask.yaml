# Vessel masks at five levels, in the form of the reduction paper's tables.
datasets:
  retinas:
    kind: mask
    samples: retinas/samples.tsv
    reduce: {resolutions: [0.8, 0.6, 0.4]}
    feature_sets: [summary37, summary17]
    classify: {models: [svm], paper_grid: true}
