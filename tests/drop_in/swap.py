"""A pytest plugin that runs scikit-learn's own tests on clustercore, and records who was called."""

import json
import re
import sys
from pathlib import Path

import pytest
import sklearn.cluster
import sklearn.metrics.cluster
from drop_in.differences import DIFFERENCES, WORDING
from sklearn.metrics.cluster import _supervised

import clustercore
from clustercore.sklearn import AffinityPropagation

OURS = {name: getattr(clustercore, name) for name in clustercore.__all__}
OURS |= {"AffinityPropagation": AffinityPropagation, "_entropy": clustercore.entropy}
CALLEES = {}  # by code object: "ours" or "theirs", and the name
RECORDS = []  # one a test


def pytest_addoption(parser):
    parser.addoption("--records", type=Path, help="the JSON file for each test's outcome and calls")


def pytest_configure():
    for module in (sklearn.cluster, sklearn.metrics, sklearn.metrics.cluster, _supervised):
        for name in OURS.keys() & vars(module).keys():
            for side, callee in [("theirs", getattr(module, name)), ("ours", OURS[name])]:
                watch(callee, side, OURS[name].__name__)
            setattr(module, name, OURS[name])


def watch(callee, side, name):
    function = callee.fit if isinstance(callee, type) else callee
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    if hasattr(function, "__code__"):  # a compiled one has no frame to see
        CALLEES[function.__code__] = side, name


def pytest_generate_tests(metafunc):
    if metafunc.function.__name__ in WORDING:
        metafunc.parametrize("messages", ["their_words", "any_words"], indirect=True)


@pytest.fixture(autouse=True)
def messages(request, monkeypatch):
    """With "any_words", an error or a warning need only be of the expected type."""

    def without_match(expect):
        return lambda *args, match=None, **kwargs: expect(*args, **kwargs)

    if getattr(request, "param", None) == "any_words":
        monkeypatch.setattr(pytest, "raises", without_match(pytest.raises))
        monkeypatch.setattr(pytest, "warns", without_match(pytest.warns))


def pytest_collection_modifyitems(items):
    def expect_failure(item, reason, raises=None):
        raises = raises or (AssertionError, pytest.fail.Exception)
        item.add_marker(pytest.mark.xfail(reason=reason, raises=raises, strict=True))

    listed = {test: difference for difference in DIFFERENCES for test in difference.tests}
    for item in items:
        if "their_words" in item.name and re.search(WORDING[item.originalname], item.name):
            expect_failure(item, "The message is worded differently")
        elif difference := listed.get(item.name) or listed.get(item.originalname):
            expect_failure(item, difference.reason, difference.raises)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    record = {"test": item.name, "ours": [], "theirs": []}
    RECORDS.append(record)
    called = set()
    sys.setprofile(lambda frame, event, argument: called.add(frame.f_code))
    try:
        return (yield)
    finally:
        sys.setprofile(None)
        for code in called & CALLEES.keys():
            side, name = CALLEES[code]
            record[side].append(name)


def pytest_runtest_logreport(report):
    if report.when == "call":
        RECORDS[-1]["passed"] = report.passed


def pytest_sessionfinish(session):
    session.config.option.records.write_text(json.dumps(RECORDS))
