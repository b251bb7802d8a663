# The demo: four synthetic cohorts with known group differences. Used when no --configfile is given.
results: results/demo
datasets:
  neurons:
    kind: swc
    unit: um
    source: {synthetic: {}}
  streets:
    kind: network
    source: {synthetic: {}}
    feature_sets: [invariant]
  vessels:
    kind: mask
    source: {synthetic: {}}
    feature_sets: [summary37]
    analyses: [classify]
    classify: {models: [svm]}
    reduce: {resolutions: [0.5]}
  brains:
    kind: warp
    source: {synthetic: {}}
    groups: [control, atrophy]
    covariates: [age]
    parcel_voxels: [8]
