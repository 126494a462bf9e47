"""The installed scikit-learn's own tests, run on clustercore in another process."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sklearn.cluster
import sklearn.metrics.cluster
from drop_in.differences import DIFFERENCES

import clustercore as cc
from clustercore.sklearn import AffinityPropagation

TESTS = Path(__file__).parents[1]
PAGE = TESTS.parent / "docs" / "scikit-learn.md"
SUITES = [
    "sklearn.metrics.cluster.tests.test_common",
    "sklearn.metrics.cluster.tests.test_supervised",
    "sklearn.metrics.cluster.tests.test_unsupervised",
    "sklearn.cluster.tests.test_affinity_propagation",
]
REMOVED = "fowlkes_mallows_score", "sparse"  # older versions have this argument
NAMESAKES = {
    name: (getattr(cc, name), getattr(module, name))
    for module in (sklearn.metrics.cluster, sklearn.cluster)
    for name in cc.__all__
    if hasattr(module, name)
} | {"AffinityPropagation": (AffinityPropagation, sklearn.cluster.AffinityPropagation)}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The finished process, and each test's record."""
    folder = tmp_path_factory.mktemp("drop_in")
    (folder / "pytest.ini").touch()  # keeps out our own settings
    paths = [TESTS, *(Path(entry).absolute() for entry in sys.path)]
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTEST_", "SKLEARN_", "SCIPY_ARRAY_API"))
    } | {
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "SKLEARN_RUN_FLOAT32_TESTS": "1",
    }
    plugins = ["--noconftest", "-p", "sklearn.conftest", "-p", "drop_in.swap"]
    options = [
        "-q",
        "--tb=short",
        "--disable-warnings",
        "-c",
        "pytest.ini",
        "--records=records.json",
    ]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *plugins, *options, "--pyargs", *SUITES],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (folder / "records.json").exists(), process.stdout + process.stderr
    return process, json.loads((folder / "records.json").read_text())


def test_all_pass_but_the_listed_differences(run):
    process, _ = run
    assert process.returncode == 0, process.stdout + process.stderr


def test_none_of_their_functions_ran(run):
    _, records = run
    assert [record for record in records if record["theirs"]] == []


def test_each_of_ours_ran_in_a_test_that_passed(run):
    _, records = run
    called = {name for record in records if record["passed"] for name in record["ours"]}
    assert called >= NAMESAKES.keys()


@pytest.mark.parametrize("name", NAMESAKES)
def test_their_arguments_are_ours(name):
    ours, theirs = (inspect.signature(callee).parameters for callee in NAMESAKES[name])
    positional = [key for key, each in theirs.items() if each.kind == each.POSITIONAL_OR_KEYWORD]
    assert list(ours)[: len(positional)] == positional
    for key in theirs.keys() - {"damping", "max_iter", "convergence_iter"}:
        if theirs[key].default != "deprecated" and (name, key) != REMOVED:
            assert ours[key].default == theirs[key].default, key


@pytest.mark.skipif(not PAGE.parent.exists(), reason="docs/ is absent")
@pytest.mark.parametrize("reason", [difference.reason for difference in DIFFERENCES])
def test_each_difference_is_on_the_page(reason):
    assert f"| {reason} |" in PAGE.read_text(encoding="utf-8")
