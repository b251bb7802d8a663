"""Plain versions of the methods, written from their definitions. Tests check against them and benchmarks time them."""

import networkx as nx
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist


def network_features(graph):
    """The features that NetworkX and a literal reading give."""
    multi = graph.to_networkx()
    edges = [(a, b, own) for a, b, own in multi.edges(data=True) if a != b]
    simple = nx.Graph()
    for a, b, own in edges:
        known = simple.get_edge_data(a, b, {"length": np.inf, "total": 0})
        chord = own["chord"]
        simple.add_edge(
            a,
            b,
            chord=chord,
            rounded=round(chord * 1e6),
            length=min(own["length"], known["length"]),
            total=known["total"] + chord,
        )
    spectrum = nx.laplacian_spectrum(simple, "total")
    shares = spectrum[1:] / spectrum.sum()
    strength = dict(simple.degree(weight="total"))
    x, y = np.array([(strength[a], strength[b]) for a, b, _ in edges]).T
    lengths = [own["length"] for *_, own in multi.edges(data=True)]
    return {
        "n_edges": multi.number_of_edges(),
        "betweenness": np.mean(list(nx.betweenness_centrality(simple, weight="rounded").values())),
        "spectral_entropy": -(shares * np.log(shares)).sum(),
        "algebraic_connectivity": spectrum[1],
        "assortativity": np.corrcoef(np.append(x, y), np.append(y, x))[0, 1] if np.ptp([x, y]) else np.nan,
        "diameter": nx.diameter(simple, weight="chord"),
        "branch_length": np.mean(lengths),
        "branch_density": sum(lengths) / ConvexHull(graph.points, qhull_options="QJ").volume,
        "path_length": nx.average_shortest_path_length(simple, weight="length"),
        "circuity": sum(lengths) / sum(own["chord"] for *_, own in edges),
    }


def bending_energy(graph, scale=3.0):
    energies = []
    for e in range(graph.n_edges):
        steps = np.diff(graph.branch(e), axis=0)
        lengths = np.linalg.norm(steps, axis=1)
        turns, arc = np.diff(steps / lengths[:, None], axis=0), np.cumsum(lengths)[:-1]
        kernel = np.exp(-((arc[:, None] - arc) ** 2) / (4 * scale**2)) / (2 * scale * np.sqrt(np.pi))
        energies.append((turns @ turns.T * kernel).sum() / lengths.sum())
    return np.mean(energies)


def direction_features(graph):
    steps = np.concatenate([np.diff(graph.branch(e), axis=0) for e in range(graph.n_edges)])
    weights = np.linalg.norm(steps, axis=1)
    units, weights = steps / weights[:, None], weights / weights.sum()
    if graph.dim == 2:
        angles = np.arctan2(units[:, 1], units[:, 0])
        mean = weights @ np.exp(2j * angles)
        away = np.abs((angles - np.angle(mean) / 2 + np.pi / 2) % np.pi - np.pi / 2)
        spread = np.sqrt(-2 * np.log(abs(mean)))
        bands = np.histogram(away, 4, (0, np.pi / 2), weights=weights)[0]
    else:
        values, axes = np.linalg.eigh(np.einsum("k,ki,kj->ij", weights, units, units))
        spread = np.sqrt(1 - values[-1])
        bands = np.histogram(np.abs(units @ axes[:, -1]), 4, (0, 1), weights=weights)[0][::-1]
    local, entropies = units @ graph.principal[1], []
    local *= np.sign(local[:, :1] + 1e-30)
    for offset in (np.arange(4) + 0.5) / 4:
        if graph.dim == 2:
            bins = np.floor(np.arctan2(local[:, 1], local[:, 0]) / np.pi * 18 + offset) % 18
        else:
            sector = np.floor(np.arctan2(local[:, 2], local[:, 1]) / np.pi * 8 + offset) % 16
            ring = np.floor(8 * local[:, 0])
            bins = 16 * ring + sector
        shares = np.bincount(bins.astype(int), weights)
        entropies.append(-(shares[shares > 0] * np.log(shares[shares > 0])).sum())
    return {
        "direction_std": spread,
        **{f"direction_q{k}": share for k, share in enumerate(bands, 1)},
        "direction_entropy": np.mean(entropies),
        "orientation_order": 1 - (np.mean(entropies) / np.log(18 if graph.dim == 2 else 128)) ** 2,
    }


def chamfer(a, b):
    distances = cdist(a, b)
    return distances.min(axis=0).mean() + distances.min(axis=1).mean()


def parcel_distances(rows, columns, metric):
    if metric == "wasserstein":
        return cdist(rows, columns, "cityblock") / rows.shape[1]
    shift, a, b = rows[:, :1] - columns[:, 0], np.maximum(rows[:, 1:], 1e-6), np.maximum(columns[:, 1], 1e-6)
    if metric == "kl":
        return np.maximum(((a + shift**2) / b + (b + shift**2) / a - 2) / 4, 0)
    return np.abs(shift) / ((a + b) / 2)


def similarity(distances, transform):
    return np.exp(-distances) if transform == "exp" else 1 / (1 + distances)
