# The features paper's preparation of single-cell astrocyte masks.
datasets:
  astrocytes:
    kind: mask
    samples: astrocytes/samples.tsv
    subject: animal  # `none` splits by cell, as the paper does
    closing: 1  # the paper does not give its disk's radius
    min_pixels: 6
    min_fragment: 0.05
    max_gap: 6
    smoothing: 0  # the paper measures raw pixel chains
    feature_sets: [invariant]
    classify: {balance: adapted_smote}
