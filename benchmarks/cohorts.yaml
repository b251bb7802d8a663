# The runs behind docs/validation.md, in parts. Paths are relative to MORPHOGRAPH_DATA.
cohorts:
  streets: &streets
    kind: network
    samples: streets_100/samples.tsv
    feature_sets: [invariant, extended, osmnx, boeing]
  astrocytes: &astrocytes {kind: network, samples: astrocyte_graphs/samples.tsv, subject: none}
  astrocytes_by_animal: {<<: *astrocytes, subject: animal, analyses: [compare, classify]}
  accumbens: {kind: swc, samples: astrocyte_accumbens/samples.tsv, analyses: []}
  markram: &markram
    kind: swc
    samples: markram_rat_cortex/samples.tsv
    feature_sets: [invariant, extended, lmeasure]
  fly: {kind: swc, samples: fly_medulla/samples.tsv}
  microglia: &microglia {kind: swc, samples: microglia_ketamine/samples.tsv}
  ganglion:
    kind: swc
    samples: retina_ganglion/samples.tsv
    voxel_size: [0.4, 0.4, 0.5]
    feature_sets: [invariant, extended, lmeasure, gromov_wasserstein]
masks:
  hrf: &hrf {kind: mask, samples: retina_hrf/samples.tsv}
  drive: {kind: mask, samples: retina_drive/samples.tsv, subject: image}
  chase: {kind: mask, samples: retina_chase/samples.tsv, subject: subject}
  astrocyte_cells: {kind: mask, samples: astrocyte_cells/samples.tsv, subject: animal}
  astrocyte_fields: {kind: mask, samples: astrocyte_fields/samples.tsv, subject: animal, objects: each}
  vessels_3d: {kind: mask, samples: vessels_3d/samples.tsv}
brains:
  dementia_vs_young: &oasis
    kind: warp
    samples: oasis1_dementia/samples.tsv
    labels: template/labels_3mm.nii.gz
    label_table: template/labels.tsv
    groups: [young, dementia]
    parcel_voxels: [15, 40]
    thresholds: {top_percent: [10]}
    communities: {}
  dementia_vs_control: {<<: *oasis, groups: [control, dementia], covariates: [age, sex], parcel_voxels: [15], thresholds: {}}
  ageing: {<<: *oasis, samples: oasis1_ageing/samples.tsv, groups: [young, older], parcel_voxels: [15], thresholds: {}}
designs:
  doses: {<<: *microglia, groups: [3xSaline, 1xKXA, 2xKXA, 3xKXA], interaction: sex}
  three_groups: &plain {<<: *oasis, groups: [control, dementia, young], parcel_voxels: [15], thresholds: {}}
  age: {<<: *plain, groups: null, predictor: age, covariates: [sex]}
  observers: {kind: mask, samples: retina_drive/samples.tsv, group: observer, subject: image, where: {split: test}}
levels:
  hrf_levels:
    <<: [&levels {feature_sets: [summary37, summary17], analyses: [classify], reduce: {}}, *hrf]
    classify: {models: [svm], paper_grid: true}
  markram_levels:
    <<: [*levels, *markram]
    classify: {models: [svm], paper_grid: true}
comparators:
  streets_gromov: {<<: *streets, feature_sets: [gromov_wasserstein], analyses: [cluster]}
  streets_networks:
    <<: *streets
    feature_sets: [invariant]
    analyses: [classify]
    classify: {models: [forest, morphognn, svarm]}
  astrocytes_networks:
    <<: *astrocytes
    feature_sets: [invariant]
    analyses: [classify]
    classify: {models: [forest, morphognn, svarm], splits: 5}
