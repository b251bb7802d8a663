# The reduction paper's Markram cohort: six types of rat neuron.
datasets:
  markram:
    kind: swc
    source:
      neuromorpho:
        query: {archive: Markram, species: rat}
        groups:
          basket: {cell_type: basket}
          double_bouquet: {cell_type: double bouquet}
          martinotti: {cell_type: Martinotti}
          neurogliaform: {cell_type: neurogliaform}
          pyramidal: {cell_type: pyramidal}
          thalamocortical: {cell_type: thalamocortical}
    reduce: {resolutions: [0.8, 0.6, 0.4]}
    feature_sets: [summary37, summary17]
    classify: {models: [svm]}
