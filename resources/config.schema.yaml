# Written by `make format` from scripts/morphograph/config/settings.py. `kinds` limits a key to those kinds.
type: object
additionalProperties: false
required: [datasets]
properties:
  datasets:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      required: [kind]
      properties:
        kind:
          type: string
          enum: [swc, mask, network, warp, table]
        samples:
          type: [string, 'null']
          file: true
          default: null
        source:
          type: object
          additionalProperties: false
          required: []
          properties:
            synthetic:
              type: object
              additionalProperties: false
              required: []
              properties:
                per_group: {type: integer, minimum: 3, maximum: 100000, default: 12}
            neuromorpho:
              type: object
              additionalProperties: false
              required: [query]
              properties:
                query:
                  type: object
                  additionalProperties:
                    type: array
                    items: {type: string}
                    minItems: 1
                  minProperties: 1
                groups:
                  type: [object, 'null']
                  additionalProperties:
                    type: object
                    additionalProperties:
                      type: array
                      items: {type: string}
                      minItems: 1
                  default: null
                limit:
                  type: [integer, 'null']
                  minimum: 1
                  default: null
                url: {type: string, default: 'https://neuromorpho.org'}
              kinds: [swc]
            osm:
              type: object
              additionalProperties: false
              required: [places]
              properties:
                places: {type: string, file: true}
                size: {type: number, exclusiveMinimum: 0, maximum: 50000, default: 1600}
                overpass_url:
                  type: [string, 'null']
                  default: null
                nominatim_url:
                  type: [string, 'null']
                  default: null
              kinds: [network]
          kinds: [swc, mask, network, warp]
          minProperties: 1
          maxProperties: 1
        table:
          type: [string, 'null']
          kinds: [table]
          file: true
          default: null
        metadata:
          type: object
          additionalProperties: false
          required: [table]
          properties:
            table: {type: string, file: true}
            key: {type: string, column: true, default: sample}
        where:
          type: [object, 'null']
          additionalProperties:
            type: array
            items: {type: string}
            minItems: 1
          default: null
        group:
          type: [string, 'null']
          column: true
          default: group
        subject:
          type: [string, 'null']
          column: true
          default: null
        groups:
          type: [array, 'null']
          items: {type: string}
          minItems: 2
          uniqueItems: true
          default: null
        predictor:
          type: [string, 'null']
          column: true
          default: null
        interaction:
          type: [string, 'null']
          column: true
          default: null
        covariates:
          type: array
          items: {type: string, column: true}
          uniqueItems: true
          default: []
        categorical:
          type: [array, 'null']
          items: {type: string, column: true}
          uniqueItems: true
          default: null
        voxel_size:
          kinds: [swc, mask, network]
          type: [array, 'null']
          items: {type: number, exclusiveMinimum: 0}
          minItems: 2
          maxItems: 3
          default: null
        unit:
          kinds: [swc, mask, network]
          type: [string, 'null']
          enum: [pm, angstrom, nm, um, mm, cm, inch, m, km, px, "\xB5m", "\u03BCm", micron, microns, pixel, pixels, voxel,
            voxels, in, inches, "\xE5", picometre, picometres, picometer, picometers, nanometre, nanometres, nanometer,
            nanometers, micrometre, micrometres, micrometer, micrometers, millimetre, millimetres, millimeter, millimeters,
            centimetre, centimetres, centimeter, centimeters, metre, metres, meter, meters, kilometre, kilometres, kilometer,
            kilometers, null]
          default: null
        project_xy:
          kinds: [swc, mask, network]
          type: boolean
          default: false
        components:
          kinds: [swc, mask, network]
          enum: [join, largest, null]
          default: null
        max_gap:
          kinds: [swc, mask, network]
          type: [number, 'null']
          minimum: 0
          default: null
        min_fragment:
          kinds: [swc, mask, network]
          type: number
          minimum: 0
          maximum: 1
          default: 0
        smoothing:
          kinds: [swc, mask, network]
          type: [number, 'null']
          minimum: 0
          default: null
        prune_spurs:
          kinds: [swc, mask, network]
          type: number
          minimum: 0
          default: 0
        neurites:
          kinds: [swc]
          type: [array, 'null']
          items:
            anyOf:
            - enum: [axon, dendrite, basal, apical]
            - {type: integer}
          minItems: 1
          default: null
        channel:
          kinds: [mask]
          type: [integer, 'null']
          minimum: 1
          default: null
        mask_values:
          kinds: [mask]
          type: [array, 'null']
          items: {type: string, pattern: '^(-?\d+(\.\d+)?|#[0-9a-fA-F]{6})$'}
          minItems: 1
          default: null
        threshold:
          kinds: [mask]
          type: [number, 'null']
          default: null
        foreground:
          kinds: [mask]
          enum: [auto, bright, dark]
          default: auto
        closing:
          kinds: [mask]
          type: integer
          minimum: 0
          maximum: 50
          default: 0
        min_pixels:
          kinds: [mask]
          type: integer
          minimum: 2
          default: 6
        objects:
          kinds: [mask]
          enum: [whole, each]
          default: whole
        crs:
          kinds: [network]
          type: [string, 'null']
          default: null
        layer:
          kinds: [network]
          type: [string, 'null']
          default: null
        crossings:
          kinds: [network]
          enum: [auto, junctions, bridges]
          default: auto
        snap:
          kinds: [network]
          type: [number, 'null']
          minimum: 0
          default: null
        straight_edges:
          kinds: [network]
          type: boolean
          default: false
        network_type:
          kinds: [network]
          enum: [all, drive, walk, bike]
          default: all
        tile_size:
          kinds: [network]
          type: [number, 'null']
          exclusiveMinimum: 0
          default: null
        feature_sets:
          kinds: [swc, mask, network]
          type: array
          items:
            type: string
            enum: [invariant, extended, aligned, summary37, summary17, osmnx, boeing, lmeasure, boxcount, gromov_wasserstein]
          minItems: 1
          uniqueItems: true
          default: [invariant, extended]
        bending_scale:
          kinds: [swc, mask, network]
          type: [number, 'null']
          exclusiveMinimum: 0
          default: null
        sholl_step:
          kinds: [swc, mask, network]
          type: [number, 'null']
          exclusiveMinimum: 0
          default: null
        branch_table:
          kinds: [swc, mask, network]
          type: boolean
          default: false
        gromov_wasserstein:
          kinds: [swc, mask, network]
          type: object
          additionalProperties: false
          required: []
          properties:
            points: {type: integer, minimum: 4, maximum: 2000, default: 100}
            starts: {type: integer, minimum: 1, maximum: 100, default: 1}
            metric:
              enum: [euclidean, geodesic]
              default: euclidean
          default: {}
        reduce:
          kinds: [swc, mask, network]
          type: object
          additionalProperties: false
          required: []
          properties:
            resolutions:
              type: array
              items: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
              uniqueItems: true
              default: [0.8, 0.6, 0.4]
            method:
              type: string
              enum: [hierarchical, prune, kmeans, annealed, medial_axis]
              default: hierarchical
            edge_distance:
              enum: [chamfer, maximum, centroid]
              default: chamfer
            theta_tag: {type: number, minimum: 0, maximum: 1, default: 0.25}
            theta_til: {type: number, minimum: 0, maximum: 100, default: 50}
            phi_til:
              type: [number, 'null']
              minimum: 0
              maximum: 100
              default: null
            allow_cycles: {type: boolean, default: false}
        analyses:
          kinds: [swc, mask, network, table]
          type: array
          items:
            enum: [compare, cluster, classify]
          uniqueItems: true
          default: [compare, cluster, classify]
        features:
          kinds: [swc, mask, network, table]
          type: object
          additionalProperties: false
          required: []
          properties:
            primary:
              type: array
              items: {type: string}
              uniqueItems: true
              default: []
            exclude:
              type: array
              items: {type: string}
              uniqueItems: true
              default: []
          default: {}
        compare:
          kinds: [swc, mask, network, table]
          type: object
          additionalProperties: false
          required: []
          properties:
            permutations: {type: integer, minimum: 19, maximum: 1000000, default: 999}
            form:
              enum: [identity, printed]
              default: identity
          default: {}
        cluster:
          kinds: [swc, mask, network, table]
          type: object
          additionalProperties: false
          required: []
          properties:
            clusters:
              type: [integer, 'null']
              minimum: 2
              default: null
            starts:
              type: [integer, 'null']
              minimum: 1
              maximum: 100
              default: null
          default: {}
        classify:
          kinds: [swc, mask, network, table, warp]
          type: object
          additionalProperties: false
          required: []
          properties:
            models:
              type: [array, 'null']
              items:
                type: string
                enum: [forest, svm, auto, logistic, morphognn, svarm]
              minItems: 1
              uniqueItems: true
              default: null
            balance:
              enum: [weights, smote, adapted_smote]
              default: weights
            splits: {type: integer, minimum: 1, maximum: 1000, default: 10}
            paper_grid: {type: boolean, default: false}
            epochs: {type: integer, minimum: 1, default: 50}
            points: {type: integer, minimum: 16, maximum: 10000, default: 256}
            train_on:
              type: [string, 'null']
              minLength: 1
              default: null
          default: {}
        labels:
          kinds: [warp]
          type: [string, 'null']
          file: true
          default: null
        label_table:
          kinds: [warp]
          type: [string, 'null']
          file: true
          default: null
        compartments:
          kinds: [warp]
          type: [array, 'null']
          items: {type: string}
          minItems: 1
          default: null
        input:
          kinds: [warp]
          enum: [warp, log_jacobian, jacobian]
          default: warp
        jacobian:
          kinds: [warp]
          enum: [finite_difference, geometric]
          default: finite_difference
        include_affine:
          kinds: [warp]
          type: boolean
          default: false
        template:
          kinds: [warp]
          type: [string, 'null']
          file: true
          default: null
        parcel_voxels:
          kinds: [warp]
          type: array
          items: {type: integer, minimum: 2}
          minItems: 1
          uniqueItems: true
          default: [15]
        regions:
          kinds: [warp]
          type: array
          items: {type: string}
          uniqueItems: true
          default: []
        similarity:
          kinds: [warp]
          type: object
          additionalProperties: false
          required: []
          properties:
            wasserstein:
              type: array
              items:
                enum: [exp, inverse]
              minItems: 1
              uniqueItems: true
              default: [exp]
            kl:
              type: array
              items:
                enum: [exp, inverse]
              minItems: 1
              uniqueItems: true
              default: [inverse]
            median_iqr:
              type: array
              items:
                enum: [exp, inverse]
              minItems: 1
              uniqueItems: true
              default: [inverse]
          default: {}
        within_compartments:
          kinds: [warp]
          type: boolean
          default: false
        thresholds:
          kinds: [warp]
          type: object
          additionalProperties: false
          required: []
          properties:
            top_percent:
              type: array
              items: {type: number, exclusiveMinimum: 0, maximum: 100}
              uniqueItems: true
              default: []
            min_weight:
              type: array
              items: {type: number, exclusiveMinimum: 0, maximum: 1}
              uniqueItems: true
              default: []
            nearest:
              type: array
              items: {type: integer, minimum: 1}
              uniqueItems: true
              default: []
          default: {}
        permutations:
          kinds: [warp]
          type: integer
          minimum: 19
          maximum: 1000000
          default: 1000
        alpha:
          kinds: [warp]
          type: number
          exclusiveMinimum: 0
          exclusiveMaximum: 1
          default: 0.05
        communities:
          kinds: [warp]
          type: object
          additionalProperties: false
          required: []
          properties:
            methods:
              type: array
              items:
                enum: [leiden, kmeans]
              minItems: 1
              uniqueItems: true
              default: [leiden, kmeans]
            neighbours: {type: integer, minimum: 2, maximum: 200, default: 15}
            resolution: {type: number, exclusiveMinimum: 0, default: 1}
            clusters: {type: integer, minimum: 2, default: 10}
            pca:
              type: [integer, 'null']
              minimum: 1
              maximum: 15
              default: null
        sparse_graphs:
          kinds: [warp]
          type: object
          additionalProperties: false
          required: []
          properties:
            samples:
              type: [array, 'null']
              items: {type: string}
              minItems: 1
              uniqueItems: true
              default: null
            metric:
              type: string
              enum: [wasserstein, kl, median_iqr]
              default: wasserstein
            nearest: {type: integer, minimum: 1, maximum: 200, default: 15}
    minProperties: 1
  results: {type: string, minLength: 1, default: results}
  seed: {type: integer, minimum: 0, maximum: 2000000000, default: 0}
  batch_size: {type: integer, minimum: 1, default: 500}
