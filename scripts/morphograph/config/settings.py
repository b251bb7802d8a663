"""Every setting, with its type, default and limits. A field here is a key of the config."""

from dataclasses import dataclass
from typing import Literal

from morphograph.config.catalogue import FEATURE_SETS, GROMOV_WASSERSTEIN, MODELS, REDUCTION_METHODS
from morphograph.config.fields import section, setting
from morphograph.config.parcel_measures import EDGE_METRICS
from morphograph.config.units import SPELLINGS

SWC, MASK, NETWORK, WARP, TABLE = ["swc"], ["mask"], ["network"], ["warp"], ["table"]
GRAPHS = [*SWC, *MASK, *NETWORK]
NUMBER_OR_COLOUR = r"^(-?\d+(\.\d+)?|#[0-9a-fA-F]{6})$"
Query = dict[str, tuple[str, ...]]
Transform = Literal["exp", "inverse"]


@dataclass(frozen=True)
class Metadata:
    """A lab's own table of variables, joined to the sheet."""

    table: str = setting(file=True)
    key: str = setting("sample", column=True)


@dataclass(frozen=True)
class Study:
    """Which rows and columns of the sheet make the design."""

    metadata: Metadata | None = None
    where: Query | None = setting(None, additionalProperties={"minItems": 1})
    group: str | None = setting("group", column=True, type=["string", "null"])
    subject: str | None = setting(None, column=True)
    groups: tuple[str, ...] | None = setting(None, minItems=2, uniqueItems=True)
    predictor: str | None = setting(None, column=True)
    interaction: str | None = setting(None, column=True)
    covariates: tuple[str, ...] = setting((), uniqueItems=True, items={"column": True})
    categorical: tuple[str, ...] | None = setting(None, uniqueItems=True, items={"column": True})


@dataclass(frozen=True)
class Reading:
    """From a file to a graph."""

    voxel_size: tuple[float, ...] | None = setting(None, minItems=2, maxItems=3, items={"exclusiveMinimum": 0})
    unit: str | None = setting(None, enum=[*SPELLINGS], type=["string", "null"])
    project_xy: bool = False
    components: Literal["join", "largest"] | None = None
    max_gap: float | None = setting(None, minimum=0)
    min_fragment: float = setting(0, minimum=0, maximum=1)
    smoothing: float | None = setting(None, minimum=0)
    prune_spurs: float = setting(0, minimum=0)

    neurites: tuple[Literal["axon", "dendrite", "basal", "apical"] | int, ...] | None = setting(
        None, kinds=SWC, minItems=1
    )

    channel: int | None = setting(None, kinds=MASK, minimum=1)
    mask_values: tuple[str, ...] | None = setting(None, kinds=MASK, minItems=1, items={"pattern": NUMBER_OR_COLOUR})
    threshold: float | None = setting(None, kinds=MASK)
    foreground: Literal["auto", "bright", "dark"] = setting("auto", kinds=MASK)
    closing: int = setting(0, kinds=MASK, minimum=0, maximum=50)
    min_pixels: int = setting(6, kinds=MASK, minimum=2)
    objects: Literal["whole", "each"] = setting("whole", kinds=MASK)

    crs: str | None = setting(None, kinds=NETWORK)
    layer: str | None = setting(None, kinds=NETWORK)
    crossings: Literal["auto", "junctions", "bridges"] = setting("auto", kinds=NETWORK)
    snap: float | None = setting(None, kinds=NETWORK, minimum=0)
    straight_edges: bool = setting(False, kinds=NETWORK)
    network_type: Literal["all", "drive", "walk", "bike"] = setting("all", kinds=NETWORK)
    tile_size: float | None = setting(None, kinds=NETWORK, exclusiveMinimum=0)

    def joins_pieces(self, kind: str) -> bool:
        """Whether separate pieces are bridged. Unless `components` says otherwise, networks keep just the longest."""
        return self.components == "join" if self.components else kind != "network"

    def conflict(self) -> str:
        """Why these settings cannot go together; empty if they can."""
        if self.mask_values and self.threshold is not None:
            return "`mask_values` and `threshold` both say which pixels are the object. Remove one."
        return ""


@dataclass(frozen=True)
class Reduce:
    """Graphs at lower resolutions."""

    resolutions: tuple[float, ...] = setting(
        (0.8, 0.6, 0.4), uniqueItems=True, items={"exclusiveMinimum": 0, "exclusiveMaximum": 1}
    )
    method: str = setting("hierarchical", enum=list(REDUCTION_METHODS))
    edge_distance: Literal["chamfer", "maximum", "centroid"] = "chamfer"
    theta_tag: float = setting(0.25, minimum=0, maximum=1)
    theta_til: float = setting(50, minimum=0, maximum=100)
    phi_til: float | None = setting(None, minimum=0, maximum=100)
    allow_cycles: bool = False


@dataclass(frozen=True)
class GromovWasserstein:
    """Pairwise distances between graphs as metric spaces."""

    points: int = setting(100, minimum=4, maximum=2000)
    starts: int = setting(1, minimum=1, maximum=100)
    metric: Literal["euclidean", "geodesic"] = "euclidean"


@dataclass(frozen=True)
class Measuring:
    """From a graph to numbers."""

    feature_sets: tuple[str, ...] = setting(
        ("invariant", "extended"), minItems=1, uniqueItems=True, items={"enum": [*FEATURE_SETS, GROMOV_WASSERSTEIN]}
    )
    bending_scale: float | None = setting(None, exclusiveMinimum=0)
    sholl_step: float | None = setting(None, exclusiveMinimum=0)
    branch_table: bool = False
    gromov_wasserstein: GromovWasserstein = GromovWasserstein()
    reduce: Reduce | None = None


@dataclass(frozen=True)
class Compare:
    """Differences between groups."""

    permutations: int = setting(999, minimum=19, maximum=1_000_000)
    form: Literal["identity", "printed"] = "identity"


@dataclass(frozen=True)
class Cluster:
    """Embedding and clustering."""

    clusters: int | None = setting(None, minimum=2)
    starts: int | None = setting(None, minimum=1, maximum=100)


@dataclass(frozen=True)
class Classify:
    """Classifiers and how they are tested."""

    models: tuple[str, ...] | None = setting(None, minItems=1, uniqueItems=True, items={"enum": list(MODELS)})
    balance: Literal["weights", "smote", "adapted_smote"] = "weights"
    splits: int = setting(10, minimum=1, maximum=1000)
    paper_grid: bool = False
    epochs: int = setting(50, minimum=1)
    points: int = setting(256, minimum=16, maximum=10_000)
    train_on: str | None = setting(None, minLength=1)


@dataclass(frozen=True)
class Features:
    """The features that the study is about, and those that no analysis sees. Both take names or families."""

    primary: tuple[str, ...] = setting((), uniqueItems=True)
    exclude: tuple[str, ...] = setting((), uniqueItems=True)


@dataclass(frozen=True)
class Analysing:
    """What is done with tables of features."""

    analyses: tuple[Literal["compare", "cluster", "classify"], ...] = setting(
        ("compare", "cluster", "classify"), uniqueItems=True
    )
    features: Features = Features()
    compare: Compare = Compare()
    cluster: Cluster = Cluster()
    classify: Classify = Classify()


@dataclass(frozen=True)
class Atlas:
    """Which voxels are cut into parcels."""

    labels: str | None = setting(None, file=True)
    label_table: str | None = setting(None, file=True)
    compartments: tuple[str, ...] | None = setting(None, minItems=1)


@dataclass(frozen=True)
class Jacobians:
    """From a subject's file to log-Jacobians."""

    input: Literal["warp", "log_jacobian", "jacobian"] = "warp"
    jacobian: Literal["finite_difference", "geometric"] = "finite_difference"
    include_affine: bool = False


@dataclass(frozen=True)
class Similarity:
    """How each edge metric's distance becomes a weight. A second transform adds a variant of that degree."""

    wasserstein: tuple[Transform, ...] = setting(("exp",), minItems=1, uniqueItems=True)
    kl: tuple[Transform, ...] = setting(("inverse",), minItems=1, uniqueItems=True)
    median_iqr: tuple[Transform, ...] = setting(("inverse",), minItems=1, uniqueItems=True)


@dataclass(frozen=True)
class Thresholds:
    """Each value adds a thresholded variant of every degree."""

    top_percent: tuple[float, ...] = setting((), uniqueItems=True, items={"exclusiveMinimum": 0, "maximum": 100})
    min_weight: tuple[float, ...] = setting((), uniqueItems=True, items={"exclusiveMinimum": 0, "maximum": 1})
    nearest: tuple[int, ...] = setting((), uniqueItems=True, items={"minimum": 1})


@dataclass(frozen=True)
class Communities:
    """Sets of parcels with similar profiles."""

    methods: tuple[Literal["leiden", "kmeans"], ...] = setting(("leiden", "kmeans"), minItems=1, uniqueItems=True)
    neighbours: int = setting(15, minimum=2, maximum=200)
    resolution: float = setting(1, exclusiveMinimum=0)
    clusters: int = setting(10, minimum=2)
    pca: int | None = setting(None, minimum=1, maximum=15)


@dataclass(frozen=True)
class SparseGraphs:
    """Subjects' graphs as files."""

    samples: tuple[str, ...] | None = setting(None, minItems=1, uniqueItems=True)
    metric: str = setting("wasserstein", enum=list(EDGE_METRICS))
    nearest: int = setting(15, minimum=1, maximum=200)


@dataclass(frozen=True)
class Warps:
    """The brain track."""

    atlas: Atlas = section(Atlas)
    jacobians: Jacobians = section(Jacobians)
    template: str | None = setting(None, file=True)
    parcel_voxels: tuple[int, ...] = setting((15,), minItems=1, uniqueItems=True, items={"minimum": 2})
    regions: tuple[str, ...] = setting((), uniqueItems=True)
    similarity: Similarity = Similarity()
    within_compartments: bool = False
    thresholds: Thresholds = Thresholds()
    permutations: int = setting(1000, minimum=19, maximum=1_000_000)
    alpha: float = setting(0.05, exclusiveMinimum=0, exclusiveMaximum=1)
    communities: Communities | None = None
    sparse_graphs: SparseGraphs | None = None
    classify: Classify | None = None


@dataclass(frozen=True)
class Synthetic:
    """The demo's cohort of the dataset's kind."""

    per_group: int = setting(12, minimum=3, maximum=100_000)


@dataclass(frozen=True)
class NeuroMorpho:
    """A query of NeuroMorpho.Org."""

    query: Query = setting(minProperties=1, additionalProperties={"minItems": 1})
    groups: dict[str, Query] | None = setting(None, additionalProperties={"additionalProperties": {"minItems": 1}})
    limit: int | None = setting(None, minimum=1)
    url: str = "https://neuromorpho.org"


@dataclass(frozen=True)
class OpenStreetMap:
    """Square tiles about the places of a sheet."""

    places: str = setting(file=True)
    size: float = setting(1600, exclusiveMinimum=0, maximum=50_000)
    overpass_url: str | None = None
    nominatim_url: str | None = None


@dataclass(frozen=True)
class Source:
    """Exactly one of these takes the place of `samples`."""

    synthetic: Synthetic | None = None
    neuromorpho: NeuroMorpho | None = setting(None, kinds=SWC)
    osm: OpenStreetMap | None = setting(None, kinds=NETWORK)


@dataclass(frozen=True)
class DatasetSettings:
    """One entry under `datasets`."""

    kind: str = setting(enum=[*GRAPHS, *WARP, *TABLE])
    samples: str | None = setting(None, file=True)
    source: Source | None = setting(None, kinds=[*GRAPHS, *WARP], minProperties=1, maxProperties=1)
    table: str | None = setting(None, kinds=TABLE, file=True)
    study: Study = section(Study)
    reading: Reading = section(Reading, GRAPHS)
    measuring: Measuring = section(Measuring, GRAPHS)
    analysing: Analysing = section(Analysing, [*GRAPHS, *TABLE])
    warps: Warps = section(Warps, WARP)


@dataclass(frozen=True)
class Config:
    """A whole config."""

    datasets: dict[str, DatasetSettings] = setting(minProperties=1)
    results: str = setting("results", minLength=1)
    seed: int = setting(0, minimum=0, maximum=2_000_000_000)
    batch_size: int = setting(500, minimum=1)
