"""What a user would write with scikit-learn: `learn FOLDER MODEL`, or `recognize MODEL INPUT`."""

import sys
from pathlib import Path

import joblib
import numpy as np
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline


def read(place):
    files = sorted(Path(place).glob("*.png")) or [Path(place)]
    return files, np.array([np.asarray(Image.open(each)).ravel() for each in files], np.float32)


if __name__ == "__main__":
    task, first, second = sys.argv[1:]
    if task == "learn":
        files, rows = read(first)
        model = make_pipeline(PCA(30, copy=False), KNeighborsClassifier(1))
        joblib.dump(model.fit(rows, [each.name.split("__")[0] for each in files]), second)
    else:
        files, rows = read(second)
        print(*zip(files, joblib.load(first).predict(rows), strict=True), sep="\n")
