# Neuron traces. The sheet has the columns sample, path, group and animal.
datasets:
  cortex:
    kind: swc
    samples: cortex/samples.tsv
    subject: animal  # cells of one animal stay together in splits and permutations
    voxel_size: [0.4, 0.4, 0.5]  # only if coordinates are voxels
    neurites: [dendrite]
