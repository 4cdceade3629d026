"""Writes a libsvm file of word counts, or times scikit-learn's chi-square ranking of one.

sparse_peer.py write FILE ROWS COLUMNS SEED words|even
sparse_peer.py rank FILE
"""

import sys
import time

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.feature_selection import SelectKBest, chi2

CELLS_PER_ROW = 50
CAUSES = 20


def write(path: str, n_rows: int, n_columns: int, seed: int, spread: str) -> None:
    """The first columns decide the label. The others are as common as words are, or all equally rare."""
    random = np.random.default_rng(seed)
    causes = random.random((n_rows, CAUSES)) < 0.05
    score = causes @ (np.linspace(1, 3, CAUSES) * np.resize([1, -1], CAUSES))
    labels = random.random(n_rows) < 1 / (1 + np.exp(-score))
    draws = random.random(n_rows * (CELLS_PER_ROW - 1))
    width = n_columns - CAUSES
    columns = (50 * (1 + width / 50) ** draws - 50 if spread == "words" else width * draws).astype(np.int32)
    rows = np.repeat(np.arange(n_rows, dtype=np.int32), CELLS_PER_ROW - 1)
    noise = sparse.csr_matrix((random.geometric(0.7, len(rows)), (rows, columns)), shape=(n_rows, width))
    dump_svmlight_file(sparse.hstack([sparse.csr_matrix(causes * 1), noise]), labels * 1, path, zero_based=False)


def rank(path: str) -> None:
    """Prints the wall and CPU seconds, without Python's start and its imports."""
    wall, cpu = time.perf_counter(), time.process_time()
    SelectKBest(chi2, k=CAUSES).fit(*load_svmlight_file(path))
    print(time.perf_counter() - wall, time.process_time() - cpu)


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]), int(sys.argv[5]), sys.argv[6])
    else:
        rank(sys.argv[2])
