# Neuron traces. The sheet has the columns sample, path, group and animal.
datasets:
  cortex:
    kind: swc
    samples: cortex/samples.tsv
    subject: animal  # the unit of every test; a column of this name is found without being named
    groups: [control, treated]  # each against the first; without this, every pair
    voxel_size: [0.4, 0.4, 0.5]  # only if coordinates are voxels
    neurites: [dendrite]
