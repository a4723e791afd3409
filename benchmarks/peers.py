"""What users would otherwise write. Each answers with the index of the nearest learned view."""

import cv2
import faiss
import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

DIMENSIONS = 30


def shrunk(image, size):
    return (
        image
        if len(image) == size
        else cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
    )


def rows(images, size):
    return np.array([shrunk(image, size).ravel() for image in images], np.float32)


class ScikitLearn:
    """PCA and one nearest neighbour."""

    def __init__(self, images, size):
        self.size = size
        self.pca = PCA(DIMENSIONS, random_state=0, copy=False)
        points = self.pca.fit_transform(rows(images, size))
        self.neighbours = NearestNeighbors(n_neighbors=1).fit(points)

    def many(self, images):
        points = self.pca.transform(rows(images, self.size))
        return self.neighbours.kneighbors(points, return_distance=False)[:, 0]

    def one(self, image):
        return self.many([image])[0]


class Faiss:
    """The same PCA, applied with NumPy, and a flat FAISS index."""

    def __init__(self, images, size):
        self.size = size
        pca = PCA(DIMENSIONS, random_state=0, copy=False)
        points = pca.fit_transform(rows(images, size))
        self.basis = np.ascontiguousarray(pca.components_)
        self.index = faiss.IndexFlatL2(DIMENSIONS)
        self.index.add(points + self.basis @ pca.mean_)  # so that no query need be centred

    def many(self, images):
        return self.index.search(rows(images, self.size) @ self.basis.T, 1)[1][:, 0]

    def one(self, image):
        point = self.basis @ shrunk(image, self.size).astype(np.float32).ravel()
        return self.index.search(point[None], 1)[1][0, 0]


class EigenFaces:
    """OpenCV's EigenFaceRecognizer, which takes grey pictures only."""

    def __init__(self, images, size):
        self.size = size
        self.recogniser = cv2.face.EigenFaceRecognizer_create(DIMENSIONS)
        self.recogniser.train([shrunk(image, size) for image in images], np.arange(len(images)))

    def many(self, images):
        return np.array([self.one(image) for image in images])

    def one(self, image):
        return self.recogniser.predict(shrunk(image, self.size))[0]
