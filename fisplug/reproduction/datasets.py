"""The data sets that experiments name: scikit-learn's own, and files in a folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fisplug.arrays import HostArray

BUNDLED = {"iris": "load_iris", "wine": "load_wine", "wdbc": "load_breast_cancer"}
# scikit-feature's names. Its own leukemia.mat is a discretised subset, so ALLAML.mat goes first.
ALIASES = {"leukemia": ["allaml"], "prostate": ["prostate-ge", "prostate_ge"]}


@dataclass(frozen=True)
class Dataset:
    name: str
    origin: str
    X: HostArray
    y: HostArray

    def __str__(self) -> str:
        return f"{self.name} {self.X.shape[0]} x {self.X.shape[1]} ({self.origin})"


def find(name: str, folder: Path | None) -> Dataset | None:
    """The set of this name, or None. File names may be in any case."""
    name = name.lower()
    files = {path.name.lower(): path for path in sorted(folder.iterdir())} if folder else {}
    for wanted in (f"{name}.npz", *(f"{stem}.mat" for stem in (*ALIASES.get(name, ()), name))):
        if wanted in files:
            return Dataset(name, files[wanted].name, *_read(files[wanted]))
    if name in BUNDLED:
        from sklearn import datasets

        return Dataset(name, "scikit-learn", *getattr(datasets, BUNDLED[name])(return_X_y=True))
    return None


def _read(path: Path) -> tuple[HostArray, HostArray]:
    from scipy import sparse
    from scipy.io import loadmat
    from sklearn.utils import check_X_y

    try:
        with path.open("rb") as file:
            is_npz = path.suffix.lower() == ".npz"
            saved = np.load(file) if is_npz else loadmat(file, spmatrix=False)
            variables = {name.lower(): saved[name] for name in saved if name.lower() in ("x", "y")}
            if len(variables) < 2:
                held = ", ".join(name for name in saved if not name.startswith("__"))
                raise ValueError(f"it needs the variables X and y (or Y), and holds: {held}.")
        X, y = variables["x"], variables["y"]
        X, y = check_X_y(X.toarray() if sparse.issparse(X) else X, np.squeeze(y), dtype=np.float64)
    except Exception as error:
        # A damaged file can make NumPy, zipfile, zlib or SciPy raise nearly anything.
        raise ValueError(f"Cannot read {path}: {error}") from error
    return X, y
