# Input functions for the rules that gather many jobs.


def sheet(wildcards):
    return planned(wildcards).sheet


def first_size_batches(pattern):
    return lambda wildcards: every_batch(pattern, voxels=dataset(wildcards).settings["parcel_voxels"][0])(wildcards)


def classifier_outputs(wildcards, name):
    own = planned(wildcards)
    files = []
    for feature_set, model in own.classifiers:
        keys = {"level": own.levels, "feature_set": feature_set, "model": model}
        if model not in NEURAL_MODELS:
            files += fill(rules.classify.output[name], wildcards, **keys)
        elif name in rules.train_network.output.keys():
            # One part more than there are splits: the last is fitted on all labelled samples.
            splits = own.settings["classify"]["splits"]
            parts = [splits] if name == "unlabelled" else range(splits)
            files += fill(rules.train_network.output[name], wildcards, part=parts, **keys)
    return files


def table_parts(wildcards):
    """What `gather_table` stacks for each of its tables."""
    own, table = planned(wildcards), wildcards.table
    if table == "reduction":
        return every_batch(rules.reduce_graphs.output.sizes)(wildcards)
    if table == "branches":
        return every_batch(rules.list_branches.output.table)(wildcards)
    if table in ("importances", "predictions"):
        name = "unlabelled" if table == "predictions" else table
        return classifier_outputs(wildcards, name)
    maker, sets = {
        "distances": (rules.compare_groups, own.feature_tables),
        "differences": (rules.compare_groups, own.feature_tables),
        "clustering": (rules.cluster, own.settings["feature_sets"]),
        "embedding": (rules.cluster, own.settings["feature_sets"]),
        "svm_grid": (rules.search_paper_grid, own.feature_tables),
    }[table]
    return fill(maker.output[table], wildcards, level=own.levels, feature_set=sets)


def cluster_data(wildcards):
    if wildcards.feature_set == GROMOV_WASSERSTEIN:
        parts = range(planned(wildcards).distance_parts)
        pattern = rules.gromov_wasserstein.output.distances
        return {"distances": fill(pattern, wildcards, part=parts)}
    return {"features": fill(rules.feature_table.output.table, wildcards)[0]}


def graph_results(wildcards):
    own = planned(wildcards)
    tables = ["qc", *own.result_tables]
    results = {name: fill(f"{OUT}/{name}.tsv", wildcards)[0] for name in tables}
    keys = {"level": own.levels, "feature_set": own.feature_tables}
    results["features"] = fill(rules.feature_table.output.table, wildcards, **keys)
    results["graphs"] = every_batch(rules.read_graphs.output.graphs)(wildcards)
    if "distances" in tables:
        pattern = rules.compare_groups.output.correlations
        results["correlations"] = fill(pattern, wildcards, **keys)
    if "reduction" in tables:
        results["reduced"] = every_batch(rules.reduce_graphs.output.graphs)(wildcards)
        pattern = rules.export_graphs.output.folder
        results["exports"] = fill(pattern, wildcards, level=own.levels[1:])
    if own.settings["kind"] == "mask":
        results["overlays"] = fill(rules.overlay_masks.output.folder, wildcards)[0]
    return results


def label_files(wildcards):
    """A `source` makes its own labels, which then follow its sheet."""
    own = planned(wildcards)
    files = own.pick("labels", "label_table").values()
    return [own.sheet] if own.has_source else [path for path in files if path]


def grid_voters(field):
    return lambda wildcards: getattr(planned(wildcards).grid_voters, field)


def measure_batches(wildcards):
    if wildcards.measure == "reference":
        return every_batch(rules.reference_degree.output.measured)(wildcards)
    return every_batch(rules.measure_parcels.output.measured)(wildcards)


def related_analyses(wildcards):
    """(dataset, parcel size, measure) of this dataset's analyses, then of those on the same labels."""
    own = dataset(wildcards)
    others = filter(own.shares_parcels_with, project.datasets.values())
    return [(d.name, *analysis) for d in (own, *others) for analysis in d.parcel_analyses]


def per_analysis(pattern):
    return lambda wildcards: [
        str(pattern).format(dataset=name, voxels=voxels, measure=measure)
        for name, voxels, measure in related_analyses(wildcards)
    ]


def brain_results(wildcards):
    own = planned(wildcards)
    tables = ["qc", *rules.summarise_parcels.output.keys()]
    results = {name: fill(f"{OUT}/{name}.tsv", wildcards)[0] for name in tables}
    sizes = {"voxels": own.settings["parcel_voxels"]}
    results["labels"] = fill(rules.parcellate.output.labels, wildcards, **sizes)
    pattern = rules.test_parcels.output.table
    results["tests"] = fill(pattern, wildcards, measure=own.measures, **sizes)
    if "communities" in own.settings:
        pattern = rules.find_communities.output.folder
        results["communities"] = fill(pattern, wildcards, **sizes)
    return results


def stage_logs(wildcards):
    """The logs of a warp dataset's jobs, which end with their time and memory."""
    own = planned(wildcards)
    keys = {"voxels": own.settings["parcel_voxels"], "batch": own.batches}
    measured = [name for name in own.measures if name != "reference"]
    stages = {
        "Parcellation": (rules.parcellate, {}),
        "Jacobians and profiles": (rules.profile_warps, {}),
        **{name: (rules.measure_parcels, {"measure": name}) for name in measured},
        "reference": (rules.reference_degree, {}),
        "Tests": (rules.test_parcels, {"measure": own.measures}),
    }
    return {
        stage: sorted(set(fill(maker.log[0], wildcards, **keys, **more))) for stage, (maker, more) in stages.items()
    }
