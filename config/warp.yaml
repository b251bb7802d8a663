# ANTs warps. The sheet has the columns sample, path, group, age and sex.
datasets:
  oasis:
    kind: warp
    samples: oasis/samples.tsv
    labels: template/labels.nii.gz
    label_table: template/labels.tsv  # not needed for FreeSurfer or SynthSeg numbering
    groups: [control, dementia]
    covariates: [age, sex]
    parcel_voxels: [15, 60]
    thresholds: {top_percent: [10]}
