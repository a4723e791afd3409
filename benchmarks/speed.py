"""Times beside the peers', from one run."""

from functools import partial

import numpy as np

from benchmarks.common import Split, duration, header, one_by_one, race, row, sides
from eigenview import Eigenspace
from eigenview.core.threads import cores

PIXELS = {"features": "pixels", "size": 32, "cropped": True}
NEAREST = PIXELS | {"method": "nearest"}


def compare(work, ours, peers, count=1, rounds=5):
    """Print a row for each peer: its time, ours, and the ratio."""
    times = race({"": ours} | peers, rounds)
    show = (lambda t: f"{t / count * 1e6:.1f} µs") if count > 1 else duration
    for name in peers:
        row(work, show(times[""]), name, show(times[name]), f"{times[name] / times['']:.2f}x")


def columns():
    header("Work", "eigenview", "Peer", "Peer's time", "Speed-up")


def recognition():
    """Decoded arrays, 36 views an object learned. The peers give the name alone."""
    import faiss

    from benchmarks.peers import EigenFaces, Faiss, ScikitLearn

    faiss.omp_set_num_threads(1)  # its best for single queries
    columns()
    learn, test = sides("coil100-36")
    images = [test.images[i] for i in np.random.default_rng(0).permutation(len(test.images))]
    fast, default = learn.learn(**PIXELS), learn.learn()
    flat, small, large = (
        Faiss(learn.images, 32),
        ScikitLearn(learn.images, 32),
        ScikitLearn(learn.images, 128),
    )

    def each(work, ours, peers, images):
        peers = {name: one_by_one(peer.one, images) for name, peer in peers.items()}
        compare(work, one_by_one(ours.recognize, images), peers, len(images))

    each("COIL-100, pixels at 32 px: one image, shuffled", fast, {"NumPy + FAISS": flat}, images)
    each("The same, an object at a time", fast, {"NumPy + FAISS": flat}, test.images)
    each("COIL-100, defaults: one image", default, {"scikit-learn, 32 px": small}, images)
    peers = {"scikit-learn, 128 px": large, "scikit-learn, 32 px": small}
    batches = {name: partial(peer.many, images) for name, peer in peers.items()}
    compare(
        "COIL-100, defaults: a batch",
        lambda: list(default.recognize_many(images)),
        batches,
        len(images),
    )
    learners = {name: partial(ScikitLearn, learn.images, peer.size) for name, peer in peers.items()}
    compare("COIL-100, defaults: learn", learn.learn, learners, rounds=2)

    nearest, same = learn.learn(**NEAREST), {"NumPy + FAISS": flat, "scikit-learn, 32 px": small}
    label = "COIL-100, the same work (`nearest`, pixels at 32 px, cropped)"
    each(f"{label}: one image", nearest, same, images)
    faiss.omp_set_num_threads(cores())
    batches = {name: partial(peer.many, images) for name, peer in same.items()}
    compare("The same: a batch", lambda: list(nearest.recognize_many(images)), batches, len(images))
    learners = {name: partial(type(peer), learn.images, 32) for name, peer in same.items()}
    compare("The same: learn", partial(learn.learn, **NEAREST), learners, rounds=2)

    learn, test = sides("coil20-36")
    name = "OpenCV EigenFaces, 32 px"
    each(
        "COIL-20, defaults: one image",
        learn.learn(),
        {name: EigenFaces(learn.images, 32)},
        test.images,
    )
    compare(
        "COIL-20, defaults: learn",
        learn.learn,
        {name: partial(EigenFaces, learn.images, 32)},
        rounds=1,
    )


def eigenspace():
    """`Eigenspace.fit` on 1,800 grey COIL-100 pictures."""
    from sklearn.decomposition import PCA

    columns()
    grey = [image.mean(axis=2).ravel() for image in Split.read("coil100-18-learn").images]
    for dtype in (np.float32, np.float64):
        vectors = np.array(grey, dtype)
        solvers = {
            f"scikit-learn, {s}": partial(PCA(10, svd_solver=s).fit, vectors)
            for s in ("arpack", "randomized")
        }
        compare(
            f"Top 10 of 1,800 x 16,384, {dtype.__name__}",
            partial(Eigenspace.fit, vectors, 10),
            solvers,
        )
    exact = PCA(10, svd_solver="arpack").fit(vectors).explained_variance_
    error = np.abs(Eigenspace.fit(vectors.astype(np.float32), 10).variances / exact - 1).max()
    print(f"\nThe variances differ from ARPACK's by at most {error:.4%}.")
