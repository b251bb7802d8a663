$schema: https://json-schema.org/draft/2020-12/schema
# Every setting with its default. `kinds` limits a key to those kinds of dataset.
type: object
additionalProperties: false
required: [datasets]
properties:
  results: {type: string, minLength: 1, default: results}
  seed: {type: integer, minimum: 0, maximum: 2000000000, default: 0}
  batch_size: {type: integer, minimum: 1, default: 500}
  datasets:
    type: object
    minProperties: 1
    additionalProperties: {$ref: "#/$defs/dataset"}
$defs:
  dataset:
    type: object
    additionalProperties: false
    required: [kind]
    properties:
      kind: {enum: [swc, mask, network, warp]}
      samples: {type: [string, "null"], default: null}
      source:
        type: object
        additionalProperties: false
        minProperties: 1
        maxProperties: 1
        properties:
          synthetic:
            type: object
            additionalProperties: false
            properties:
              per_group: {type: integer, minimum: 3, maximum: 100000, default: 12}
          neuromorpho:
            kinds: [swc]
            type: object
            additionalProperties: false
            required: [query]
            properties:
              query:
                type: object
                minProperties: 1
                additionalProperties: {type: array, minItems: 1, items: {type: string}}
              groups:
                type: object
                additionalProperties:
                  type: object
                  additionalProperties: {type: array, minItems: 1, items: {type: string}}
              limit: {type: [integer, "null"], minimum: 1, default: null}
              url: {type: string, default: "https://neuromorpho.org"}
          osm:
            kinds: [network]
            type: object
            additionalProperties: false
            required: [places]
            properties:
              places: {type: string}
              size: {type: number, exclusiveMinimum: 0, maximum: 50000, default: 1600}
              overpass_url: {type: [string, "null"], default: null}
              nominatim_url: {type: [string, "null"], default: null}
      group: {type: [string, "null"], default: group}
      subject: {type: [string, "null"], default: null}

      voxel_size:
        kinds: &graphs [swc, mask, network]
        type: [array, "null"]
        items: {type: number, exclusiveMinimum: 0}
        minItems: 2
        maxItems: 3
        default: null
      project_xy: {kinds: *graphs, type: boolean, default: false}
      components: {kinds: *graphs, enum: [join, largest, null], default: null}
      max_gap: {kinds: *graphs, type: [number, "null"], minimum: 0, default: null}
      min_fragment: {kinds: *graphs, type: number, minimum: 0, maximum: 1, default: 0}
      smoothing: {kinds: *graphs, type: [number, "null"], minimum: 0, default: null}
      prune_spurs: {kinds: *graphs, type: number, minimum: 0, default: 0}
      neurites:
        kinds: [swc]
        type: [array, "null"]
        minItems: 1
        items: {anyOf: [{enum: [axon, dendrite, basal, apical]}, {type: integer}]}
        default: null
      threshold: {kinds: [mask], type: [number, "null"], default: null}
      foreground: {kinds: [mask], enum: [auto, bright, dark], default: auto}
      closing: {kinds: [mask], type: integer, minimum: 0, maximum: 50, default: 0}
      min_pixels: {kinds: [mask], type: integer, minimum: 2, default: 6}
      objects: {kinds: [mask], enum: [whole, each], default: whole}
      crs: {kinds: [network], type: [string, "null"], default: null}
      layer: {kinds: [network], type: [string, "null"], default: null}
      network_type: {kinds: [network], enum: [all, drive, walk, bike], default: all}
      tile_size: {kinds: [network], type: [number, "null"], exclusiveMinimum: 0, default: null}

      bending_scale: {kinds: *graphs, type: [number, "null"], exclusiveMinimum: 0, default: null}
      feature_sets:
        kinds: *graphs
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: string, lowercase: true}
        default: [invariant, extended]
      branch_table: {kinds: *graphs, type: boolean, default: false}
      analyses:
        kinds: *graphs
        type: array
        uniqueItems: true
        items: {enum: [compare, cluster, classify]}
        default: [compare, cluster, classify]
      compare:
        kinds: *graphs
        type: object
        additionalProperties: false
        default: {}
        properties:
          permutations: {type: integer, minimum: 19, maximum: 1000000, default: 999}
          form: {enum: [identity, printed], default: identity}
      cluster:
        kinds: *graphs
        type: object
        additionalProperties: false
        default: {}
        properties:
          clusters: {type: [integer, "null"], minimum: 2, default: null}
          starts: {type: integer, minimum: 1, maximum: 100, default: 5}
      classify:
        kinds: *graphs
        type: object
        additionalProperties: false
        default: {}
        properties:
          models:
            type: [array, "null"]
            minItems: 1
            uniqueItems: true
            items: {enum: [forest, svm, auto, morphognn, svarm]}
            default: null
          balance: {enum: [weights, smote, adapted_smote], default: weights}
          splits: {type: integer, minimum: 1, maximum: 1000, default: 10}
          paper_grid: {type: boolean, default: false}
          epochs: {type: integer, minimum: 1, default: 50}
          points: {type: integer, minimum: 16, maximum: 10000, default: 256}
      gromov_wasserstein:
        kinds: *graphs
        type: object
        additionalProperties: false
        default: {}
        properties:
          points: {type: integer, minimum: 4, maximum: 2000, default: 100}
          starts: {type: integer, minimum: 1, maximum: 100, default: 3}
          metric: {enum: [euclidean, geodesic], default: euclidean}
      reduce:
        kinds: *graphs
        type: object
        additionalProperties: false
        properties:
          resolutions:
            type: array
            uniqueItems: true
            items: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
            default: [0.8, 0.6, 0.4]
          method: {enum: [hierarchical, prune, kmeans, annealed, medial_axis], default: hierarchical}
          edge_distance: {enum: [chamfer, maximum, centroid], default: chamfer}
          theta_tag: {type: number, minimum: 0, maximum: 1, default: 0.25}
          theta_til: {type: number, minimum: 0, maximum: 100, default: 50}
          phi_til: {type: [number, "null"], minimum: 0, maximum: 100, default: null}
          allow_cycles: {type: boolean, default: false}

      labels: {kinds: &warp [warp], type: [string, "null"], default: null}
      label_table: {kinds: *warp, type: [string, "null"], default: null}
      groups: {kinds: *warp, type: array, minItems: 2, maxItems: 2, uniqueItems: true, items: {type: string}}
      covariates: {kinds: *warp, type: array, uniqueItems: true, items: {type: string}, default: []}
      compartments: {kinds: *warp, type: [array, "null"], minItems: 1, items: {type: string}, default: null}
      parcel_voxels:
        kinds: *warp
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 2}
        default: [15]
      input: {kinds: *warp, enum: [warp, log_jacobian, jacobian], default: warp}
      jacobian: {kinds: *warp, enum: [finite_difference, geometric], default: finite_difference}
      include_affine: {kinds: *warp, type: boolean, default: false}
      template: {kinds: *warp, type: [string, "null"], default: null}
      similarity:
        kinds: *warp
        type: object
        additionalProperties: false
        default: {}
        properties:
          wasserstein: {enum: [exp, inverse], default: exp}
          kl: {enum: [exp, inverse], default: inverse}
          median_iqr: {enum: [exp, inverse], default: inverse}
      thresholds:
        kinds: *warp
        type: object
        additionalProperties: false
        default: {}
        properties:
          top_percent:
            {type: array, uniqueItems: true, items: {type: number, exclusiveMinimum: 0, maximum: 100}, default: []}
          min_weight:
            {type: array, uniqueItems: true, items: {type: number, exclusiveMinimum: 0, maximum: 1}, default: []}
          nearest: {type: array, uniqueItems: true, items: {type: integer, minimum: 1}, default: []}
      permutations: {kinds: *warp, type: integer, minimum: 19, maximum: 1000000, default: 1000}
      alpha: {kinds: *warp, type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.05}
      communities:
        kinds: *warp
        type: object
        additionalProperties: false
        properties:
          methods:
            {type: array, minItems: 1, uniqueItems: true, items: {enum: [leiden, kmeans]}, default: [leiden, kmeans]}
          neighbours: {type: integer, minimum: 2, maximum: 200, default: 15}
          resolution: {type: number, exclusiveMinimum: 0, default: 1}
          clusters: {type: integer, minimum: 2, default: 10}
          pca: {type: [integer, "null"], minimum: 1, maximum: 15, default: null}
