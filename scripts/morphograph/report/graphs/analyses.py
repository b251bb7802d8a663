"""The sections and findings of a graph cohort's analyses, on the full graphs."""

import numpy as np
import pandas as pd

from morphograph.errors import listing
from morphograph.report.graphs import charts
from morphograph.report.graphs.results import Results
from morphograph.report.page import Page
from morphograph.report.style import MARKERS, UNLABELLED, heat_map, look, ordered_groups

ALPHA = 0.05
MAX_DOTS = 3000
PAIR = {"group_a": "Group A", "group_b": "Group B"}


def features(page: Page, results: Results) -> None:
    if not results.features:
        return
    page.section("Features")
    differences = results.table("differences", "full")
    for name, table in results.features.items():
        values = table.drop(columns=["sample", "group"])
        shown, which = [feature for feature in values if values[feature].notna().any()], "all features"
        if len(shown) > 20:
            own = differences[differences["feature_set"] == name] if len(differences) else differences
            strength = own["cliffs_delta"].abs().groupby(own["feature"]).mean() if len(own) else None
            shown = shown[:12] if strength is None else strength.nlargest(12).index.tolist()
            which = f"the {'first 12' if strength is None else '12 that differ most'} of {values.shape[1]} features"
        if len(table) == 1:
            page.table(values.T.reset_index(), {"index": "Feature", 0: "Value"}, f"The set '{name}'.")  # type: ignore[dict-item]
            continue
        figure = charts.distributions(
            table[table["group"].isin(ordered_groups(table["group"])[:40])], shown, results.unit, results.dim
        )
        page.figure(
            f"distributions_{name}",
            figure,
            f"The set '{name}', {which}: median, middle half, and 5th to 95th percentile.",
        )
        if len(missing := values.isna().sum().loc[lambda counts: counts > 0]):
            page.text(
                "Undefined in some samples: "
                f"{listing((f'{feature} ({count:,})' for feature, count in missing.items()), 6)}. Distances use the "
                "defined values; clustering fills in the cohort's median, and classifiers the training fold's."
            )


def group_distances(page: Page, results: Results) -> None:
    distances, differences = results.table("distances", "full"), results.table("differences", "full")
    if distances.empty:
        return
    name = distances["feature_set"].iloc[0]
    own = distances[distances["feature_set"] == name].sort_values("md", ascending=False)
    far, near, found = own.iloc[0], own.iloc[-1], (own["p"] < ALPHA).sum()
    figures = f"MD {far.md:.2f} against {far.null_mean:.2f} by chance, p = {far.p:.2g}"
    if len(own) == 1:
        verdict = "differ" if found else "were not shown to differ"
        page.findings.append(f"{far.group_a} and {far.group_b} {verdict} in shape ('{name}' features: {figures}).")
    elif found:
        page.findings.append(
            f"{found} of {len(own)} pairs of groups differ in shape ('{name}' features, Holm p < {ALPHA}). Farthest "
            f"apart are {far.group_a} and {far.group_b} ({figures}); closest are {near.group_a} and {near.group_b} "
            f"(MD {near.md:.2f}, p = {near.p:.2g})."
        )
    else:
        page.findings.append(
            f"No pair of groups was shown to differ in shape ('{name}' features; the farthest pair has {figures})."
        )
    for other, pairs in distances[distances["feature_set"] != name].groupby("feature_set", sort=False):
        page.findings[-1] += f" Pairs that differ on '{other}': {(pairs['p'] < ALPHA).sum()} of {len(pairs)}."
    # One feature set, since a feature in two sets would be counted twice.
    widest = differences["feature_set"].value_counts().idxmax()
    tested = differences[differences["feature_set"] == widest]
    order = {"missed": ~(tested["q"] < ALPHA), "size": -tested["cliffs_delta"].abs(), "g": -tested["hedges_g"].abs()}
    tested = tested.assign(**order).sort_values(list(order), kind="stable")
    names = tested.loc[~tested["missed"], "feature"].unique()
    page.findings.append(
        f"{len(names)} of {tested['feature'].nunique()} '{widest}' features differ between some groups (q < "
        f"{ALPHA}), most of all {', '.join(names[:3])}."
        if len(names)
        else f"No single feature was shown to differ between groups (q < {ALPHA})."
    )
    page.section("Group distances")
    page.text(
        "MD sums the Wasserstein distances between two groups over all features. Two samples of one population also "
        "have an MD above zero, so read it beside the mean under permutation."
    )
    page.figure("distances", charts.distance_map(own), f"Morphological distance on '{name}'; * marks Holm p < {ALPHA}.")
    columns = {
        "feature_set": "Features",
        **PAIR,
        "md": "MD",
        "null_mean": "By chance",
        "md_relative": "Relative",
        "p": "Holm p",
    }
    page.table(distances, columns, "Every pair (distances.tsv).")
    per_feature = differences[differences["feature_set"] == name]
    correlations = results.by_set("correlations")[name].set_index("feature").iloc[:40, :40]
    if len(own) <= 28:
        figure = charts.wasserstein_map(per_feature[per_feature["feature"].isin(correlations.index)])
        page.figure(
            "wasserstein", figure, "Wasserstein distance of each feature, scaled to [0, 1], for each pair of groups."
        )
    figure = heat_map(
        correlations.to_numpy(), list(correlations.index), list(correlations.index), "Spearman correlation", (-1, 1)
    )
    page.figure(
        "correlations",
        figure,
        f"Correlation between the '{name}' features{' (the first 40)' * (len(correlations) == 40)}.",
    )
    columns = {
        "feature": "Feature",
        **PAIR,
        "median_a": "Median A",
        "median_b": "Median B",
        "hedges_g": "Hedges' g",
        "cliffs_delta": "Cliff's δ",
        "q": "q",
    }
    page.table(
        tested.drop_duplicates("feature").head(20),
        columns,
        "The largest difference of each leading feature, B minus A, significant ones first (differences.tsv has all).",
    )


def clustering(page: Page, results: Results) -> None:
    scores, embedding = results.table("clustering", "full"), results.table("embedding", "full")
    if scores.empty:
        return
    tsne = scores[scores["method"] == "tsne"].set_index("feature_set")
    first = tsne.iloc[0]
    if np.isnan(first.ari):
        weak = ", which is no clear structure" if first.silhouette < 0.25 else ""
        page.findings.append(
            f"Clustering on '{first.name}' gives {first.clusters} clusters with a silhouette of "
            f"{first.silhouette:.2f}{weak}."
        )
    else:
        aris = ", ".join(
            f"{row.ari:z.2f} on '{name}' ({row.ari_min:z.2f} to {row.ari_max:z.2f} over starts)"
            for name, row in tsne.iterrows()
        )
        page.findings.append(
            f"Clusters found without the labels match the groups with an ARI of {aris}; 0 is chance and 1 a perfect "
            "match."
        )
    page.section("Clustering")
    if first.n_embedded < len(results.kept):
        page.text(
            f"So that time grows in step with the cohort, a random {first.n_embedded:,} samples were embedded and "
            "clustered. Every other sample takes the place and cluster of its nearest among them."
        )
    if not results.groups:
        embedding = embedding.assign(group="cluster " + embedding["cluster"].astype(str))
    groups = ordered_groups(embedding["group"])
    looks = {group: look(index, group) for index, group in enumerate(groups)}
    styles = {group: {"colour": colour, "shape": MARKERS[marker]} for group, (colour, marker) in looks.items()}
    tables = {
        name + ("" if np.isnan(row.ari) else f" (ARI {row.ari:z.2f})"): embedding[embedding["feature_set"] == name]
        for name, row in tsne.iterrows()
    }
    page.save("embedding", charts.embeddings(tables))
    page.add(
        "scatter",
        panels=[_panel(title, table, styles) for title, table in tables.items()],
        legend=[{"name": group or UNLABELLED, **style} for group, style in styles.items()],
        caption="t-SNE; the axes have no units. Hover over a point for "
        "its sample. Also saved as figures/embedding.svg.",
    )
    columns = {
        "feature_set": "Features",
        "method": "Ward on",
        "clusters": "Clusters",
        "ari": "Median ARI",
        "ari_min": "Least",
        "ari_max": "Most",
        "silhouette": "Silhouette",
    }
    page.table(
        scores, columns, "Ward's clusters of the t-SNE embedding, and directly of the features (clustering.tsv)."
    )


def _panel(title: str, table: pd.DataFrame, styles: dict[str, dict[str, str]]) -> dict[str, object]:
    # Shuffled, so that no group is drawn over the others.
    table = table.sample(min(len(table), MAX_DOTS), random_state=0)
    xy = table[["x", "y"]].to_numpy() * [1, -1]
    xy = np.round(50 + 100 * (xy - (xy.min(axis=0) + xy.max(axis=0)) / 2) / max(np.ptp(xy, axis=0).max(), 1e-9), 1)
    dots = [
        {"x": x, "y": y, "name": f"{sample} ({group or UNLABELLED})", **styles[group]}
        for (x, y), sample, group in zip(xy.tolist(), table["sample"], table["group"], strict=True)
    ]
    return {"title": title, "dots": dots, "size": round(float(np.clip(18 / np.sqrt(len(table)), 0.5, 1.6)), 2)}


def classification(page: Page, results: Results) -> None:
    if "classification" not in results.files:
        return
    scores = results.table("classification")
    if scores.empty:
        page.findings.append(
            "No classifier was tested: that needs two groups with at least two subjects each, and features that vary."
        )
        return
    scores = scores.sort_values("accuracy", ascending=False, kind="stable")
    names = [
        f"{row.feature_set} + {row.model}" + f" at {row.level}" * (len(results.levels) > 1)
        for row in scores.itertuples()
    ]
    best = scores.iloc[0]

    def of_best(name: str) -> pd.DataFrame:
        table = results.table(name, best.level)
        return (
            table[(table["feature_set"] == best.feature_set) & (table["model"] == best.model)] if len(table) else table
        )

    verdict = (
        "tells the groups apart better than chance"
        if best.balanced_low > best.chance
        else "was not shown to beat chance"
    )
    subject = f"The best of {len(scores)} classifiers, {names[0]}," if len(scores) > 1 else f"The classifier {names[0]}"
    unit = (
        "subjects"
        if results.settings["subject"]
        else "fields"
        if results.settings.get("objects") == "each"
        else "samples"
    )
    page.findings.append(
        f"{subject} {verdict} on held-out {unit}: accuracy {best.accuracy:.2f} (95% interval {best.accuracy_low:.2f} "
        f"to {best.accuracy_high:.2f}; always naming the largest group gives {best.majority:.2f}), balanced accuracy "
        f"{best.balanced_accuracy:.2f} (chance is {best.chance:.2f})."
        + " Being the best of several, this figure is slightly optimistic."
        * (len(scores) > 2)
    )
    page.section("Classification")
    per_class = of_best("per_class")
    if untested := sorted(set(results.groups) - set(per_class["group"])):
        page.notices.append(f"Not tested by the classifiers, for want of a second subject: {listing(untested)}.")
    mixed = (
        " The SVM is cross-validated and so trains on more samples than the others."
        if scores["protocol"].nunique() > 1
        else ""
    )
    caption = (
        "Held-out accuracy, and its difference from the best on the same samples, with 95% intervals over "
        f"{unit}.{mixed}"
    )
    page.figure("ranking", charts.ranking(scores, names), caption)
    columns = {
        "name": "Classifier",
        "accuracy": "Accuracy",
        "accuracy_sd": "SD",
        "balanced_accuracy": "Balanced",
        "protocol": "Protocol",
        "splits": "Splits",
    }
    page.table(scores.assign(name=names), columns, "All classifiers (classification.tsv).")
    page.figure(
        "confusion", charts.confusion_map(of_best("confusion")), f"Held-out predictions of {names[0]}, over all splits."
    )
    page.table(
        per_class,
        {"group": "Group", "recall": "Recall", "precision": "Precision", "f1": "F1"},
        f"{names[0]}, by group (per_class.tsv).",
    )
    if len(importances := of_best("importances")):
        caption = (
            f"What {names[0]} relies on; bars show the SD over splits. Correlated features stand in for each other, "
            "so each loses little when permuted."
        )
        page.figure("importances", charts.importances(importances), caption)
    if len(predicted := of_best("predictions")):
        chances = predicted.filter(regex="^p_").max(axis=1)
        page.findings.append(f"{len(predicted):,} unlabelled samples were given a predicted group (predictions.tsv).")
        columns = {"sample": "Sample", "predicted": "Predicted group", "chance": "Probability"}
        page.table(
            predicted.assign(chance=chances),
            columns,
            f"Unlabelled samples, by {names[0]}. Only the model auto calibrates its probabilities.",
        )
