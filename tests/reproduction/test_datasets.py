import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from fisplug.reproduction.datasets import find

X, Y = np.int16([[1, 0], [0, 2], [3, 0]]), np.array([1, -1, 1])


@pytest.mark.parametrize(
    ("file", "variables"),
    [
        ("leukemia.npz", {"X": X, "y": Y}),
        ("Leukemia.npz", {"X": X, "Y": Y[:, None]}),
        ("ALLAML.mat", {"X": X, "Y": Y[:, None]}),
        ("leukemia.mat", {"X": sparse.csc_array(X), "Y": Y[None, :]}),
    ],
)
def test_files_as_people_have_them(file, variables, tmp_path):
    path = tmp_path / file
    np.savez(path, **variables) if path.suffix == ".npz" else savemat(path, variables)
    found = find("leukemia", tmp_path)
    assert found.X.dtype == np.float64
    assert_array_equal(found.X, X)
    assert_array_equal(found.y, Y)


def test_the_full_leukemia_goes_before_the_discretised_one(tmp_path):
    for file in ("leukemia.mat", "ALLAML.mat"):
        savemat(tmp_path / file, {"X": X, "Y": Y})
    assert find("leukemia", tmp_path).origin == "ALLAML.mat"
    assert find("colon", tmp_path) is None


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"data": X}, "needs the variables X and y.*holds: data"),
        ({"X": X, "y": Y[:2]}, "inconsistent"),
        ({"X": X * np.nan, "y": Y}, "NaN"),
        ({"X": X, "y": Y.astype(object)}, "allow_pickle"),
    ],
)
def test_bad_contents_name_the_file(variables, message, tmp_path):
    np.savez(tmp_path / "colon.npz", **variables)
    with pytest.raises(ValueError, match=f"colon.npz.*{message}"):
        find("colon", tmp_path)


@pytest.mark.parametrize("file", ["colon.npz", "colon.mat"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", b"<html>" * 50])
def test_damaged_files_are_named(file, content, tmp_path):
    (tmp_path / file).write_bytes(content)
    with pytest.raises(ValueError, match=f"Cannot read .*{file}"):
        find("colon", tmp_path)
