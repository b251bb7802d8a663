# The features paper's five mouse brain regions. It does not list its 443 cells, so these are the first 100 of each.
datasets:
  mouse_regions:
    kind: swc
    source:
      neuromorpho:
        query: {species: mouse}
        limit: 100
        groups:
          basal_ganglia: {brain_region: basal ganglia}
          cerebellum: {brain_region: cerebellum}
          hippocampus: {brain_region: hippocampus}
          olfactory_bulb: {brain_region: main olfactory bulb}
          retina: {brain_region: retina}
    neurites: [dendrite]
    project_xy: true  # the archive mixes flat and 3D traces
