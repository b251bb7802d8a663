datasets:
  # Tiles cut from an extract. The sheet has sample, path, group, lat and lon; rows may share a path.
  districts:
    kind: network
    samples: districts/samples.tsv
    network_type: drive
    tile_size: 1600
    feature_sets: [invariant, extended, osmnx, boeing]
  # Tiles downloaded from OpenStreetMap. The sheet has sample, group, and either place or lat and lon.
  cities:
    kind: network
    source:
      osm: {places: cities/places.tsv, size: 1600}
    network_type: drive
