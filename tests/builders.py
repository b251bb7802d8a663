"""Small graphs and images for the tests."""

from itertools import pairwise

import nibabel
import numpy as np
from scipy.stats import ortho_group

from morphograph.graph.normal import Segments, normal_form, root_pin, to_segments


def polylines(*lines, **options):
    """A graph from lists of points, which meet where their coordinates are equal."""
    points = np.concatenate([np.array(line, float) for line in lines])
    owner = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    vertices, index = np.unique(points, axis=0, return_inverse=True)
    links = np.column_stack([index[:-1], index[1:]])
    within_a_line = np.diff(owner) == 0
    return normal_form(Segments(vertices, links[within_a_line], **options))


def random_graph(seed, dim=2, nodes=25, extra=0, neuron=False):
    """A tree of wavy branches with `extra` more edges, which may be parallel or loops."""
    rng = np.random.default_rng(seed)
    at = rng.uniform(0, 100, (nodes, dim)) * [1, 0.7, 0.4][:dim]
    pairs = [(int(np.linalg.norm(at[:k] - at[k], axis=1).argmin()), k) for k in range(1, nodes)]
    pairs += rng.integers(nodes, size=(extra, 2)).tolist()
    vertices, links, n_vertices = [at], [], nodes
    for a, b in pairs:
        bends = np.linspace(at[a], at[b], 6)[1:-1] + rng.normal(0, 0.8, (4, dim))
        chain = [a, *range(n_vertices, n_vertices + len(bends)), b]
        n_vertices += len(bends)
        vertices.append(bends)
        links += pairwise(chain)
    vertices, links = np.concatenate(vertices), np.array(links)
    if not neuron:
        return normal_form(Segments(vertices, links))
    types = np.zeros(len(links), int)
    graph = normal_form(Segments(vertices, links, rng.uniform(0.5, 2, len(vertices)), types, 0), np.array([0]))
    graph.types[:] = rng.choice([2, 3, 4], graph.n_edges)
    return graph


def lattice(columns=6, rows=6, width=1.0):
    across = [[(x * width, y) for x in range(columns)] for y in range(rows)]
    upward = [[(x * width, y) for y in range(rows)] for x in range(columns)]
    return polylines(*across, *upward)


def ring(radius=10.0, points=90):
    angles = np.arange(points) * 2 * np.pi / points
    circle = (radius * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()
    return polylines([*circle, circle[0]])


def motion(seed, dim):
    """A random rotation or reflection, and a shift."""
    matrix, shift = ortho_group.rvs(dim, random_state=seed), np.random.default_rng(seed).normal(0, 200, dim)
    return lambda points: points @ matrix + shift


def disguised(graph, seed):
    """The same shape moved, renumbered, subdivided, and with its segments reversed at random."""
    rng, old = np.random.default_rng(seed), to_segments(graph)
    a, b = old.links.T
    share, new = rng.uniform(0.2, 0.8, len(a)), len(old.vertices) + np.arange(len(a))
    vertices = np.concatenate([old.vertices, old.vertices[a] + share[:, None] * (old.vertices[b] - old.vertices[a])])
    links = rng.permuted(np.concatenate([np.column_stack([a, new]), np.column_stack([new, b])]), axis=1)
    order, shuffle = rng.permutation(len(vertices)), rng.permutation(len(links))
    number = np.argsort(order)
    radii = (
        None if old.radii is None else np.append(old.radii, old.radii[a] + share * (old.radii[b] - old.radii[a]))[order]
    )
    types = None if old.types is None else np.tile(old.types, 2)[shuffle]
    moved = Segments(
        motion(seed, graph.dim)(vertices[order]),
        number[links][shuffle],
        radii,
        types,
        number[old.root] if old.root >= 0 else -1,
    )
    return normal_form(moved, root_pin(moved))


def save_warp(path, vectors, affine=None, intent="vector"):
    """`vectors` is (X, Y, Z, 3) in LPS millimetres."""
    image = nibabel.Nifti1Image(np.asarray(vectors, np.float32)[:, :, :, None], np.eye(4) if affine is None else affine)
    image.header.set_intent(intent)
    nibabel.save(image, path)
    return path
