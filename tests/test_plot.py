"""What each picture holds, read back from its artists."""

import io
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

import clustercore as cc

mpl = pytest.importorskip("matplotlib")

from matplotlib.figure import Figure  # noqa: E402

from clustercore import plot  # noqa: E402

rng = np.random.default_rng(0)
LABELS = np.repeat([0, 1, 2], [30, 20, 10])
X = rng.normal(size=(60, 2)) + 6 * np.eye(3, 2)[LABELS]
RESULT = cc.find_exemplars(X, n_clusters=3)

PICTURES = {
    "silhouette": lambda **k: plot.silhouette(X, LABELS, **k),
    "contingency": lambda **k: plot.contingency(LABELS, RESULT.labels, **k),
    "exemplars": lambda **k: plot.exemplars(X, RESULT, **k),
    "convergence": lambda **k: plot.convergence(RESULT, **k),
}


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


def render(ax):
    ax.figure.savefig(io.BytesIO(), format="png")


def texts(artists):
    return [artist.get_text() for artist in artists]


def signed_area(path):
    x, y = path.vertices.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def test_importing_clustercore_leaves_matplotlib_out():
    script = "import sys, clustercore; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("draw", PICTURES.values(), ids=PICTURES)
def test_axes_are_taken_or_made(draw, ax):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    assert draw(ax=ax) is ax
    assert ax.has_data()
    assert not pyplot.get_fignums()
    render(ax)
    assert draw().figure is pyplot.gcf()
    pyplot.close()


@pytest.mark.parametrize("usetex", [False, True])
def test_names_stay_text(usetex):
    names = ["$5 to $10", "$\\nonsense$", "_hidden", "50% & #1", "two\nlines", "a" * 200 + "z"]
    labels = np.array(names)[np.arange(60) % 6]
    with mpl.rc_context({"text.usetex": usetex}):
        left, right = Figure(figsize=(12, 6), layout="constrained").subplots(1, 2)
        plot.silhouette(X, labels, ax=left)
        plot.contingency(labels, labels, ax=right)
        for axis in left.yaxis, right.xaxis, right.yaxis:
            ticks = axis.get_ticklabels()
            assert set(texts(ticks)) == {*names[:4], "two lines", "a" * 11 + "…" + "a" * 11 + "z"}
            assert not any(tick.get_usetex() or tick.get_parse_math() for tick in ticks)
    if not usetex:
        render(left)


@pytest.mark.parametrize(
    "options",
    [{}, {"metric": "manhattan"}, {"sample_weight": np.arange(60) % 4}, {"noise_label": 1}],
)
def test_silhouette_areas_are_the_clusters_shares_of_the_mean(ax, options):
    plot.silhouette(X, LABELS, ax=ax, **options)
    samples = cc.silhouette_samples(X, LABELS, **options)
    weights = options.get("sample_weight", 1) * ~np.isnan(samples)
    shares = np.bincount(LABELS, weights * np.nan_to_num(samples)) / weights.sum()
    kept = np.flatnonzero(shares)
    assert_allclose([signed_area(path) for path in ax.collections[1].get_paths()], shares[kept])
    assert texts(ax.get_yticklabels()) == [str(label) for label in kept]
    mean = cc.silhouette_score(X, LABELS, **options)
    assert_allclose([line.get_xdata()[0] for line in ax.lines], [mean, 0.2, 0.5, 0])
    assert texts(ax.get_legend().get_texts())[0] == f"mean {mean:.3f}"


@pytest.mark.parametrize(("n", "k"), [(100_000, 3), (30_000, 300), (6000, 3000)])
def test_a_large_silhouette_is_bounded_and_keeps_its_mean_and_extremes(ax, n, k):
    labels = np.arange(n) % k
    points = (labels + np.random.default_rng(1).normal(size=n))[:, None]
    plot.silhouette(points, labels, metric="sqeuclidean", ax=ax)
    samples = cc.silhouette_samples(points, labels, metric="sqeuclidean")
    extremes, profiles = (collection.get_paths() for collection in ax.collections)
    x = np.concatenate([path.vertices[:, 0] for path in extremes])
    assert len(x) < 5000
    assert (x.min(), x.max()) == (samples.min(), samples.max())
    assert sum(map(signed_area, profiles)) == pytest.approx(samples.mean())
    render(ax)
    boxes = [tick.get_window_extent() for tick in ax.get_yticklabels()]
    assert len(boxes) >= 3
    assert all(a.y0 + 4 > b.y1 for a, b in pairwise(boxes))


@pytest.mark.parametrize(
    "given",
    [
        ([[0, 1, 3], [2, 0, 0]],),
        (sparse.csr_array([[0, 1, 3], [2, 0, 0]]),),
        (cc.Contingency.from_counts([[0, 1, 3], [2, 0, 0]]),),
        ([0, 0, 0, 0, 1, 1], [1, 2, 2, 2, 0, 0]),
    ],
)
def test_contingency_puts_agreement_on_the_diagonal(ax, given):
    plot.contingency(*given, ax=ax)
    assert ax.images[0].get_array().tolist() == [[3, 1, None], [None, None, 2]]
    assert texts(ax.get_xticklabels()) == ["2", "1", "0"]
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "3",
        (1, 0): "1",
        (2, 1): "2",
    }


def test_contingency_takes_the_tables_options(ax):
    plot.contingency([0, 1, 2], [5, 5, 6], ignore_true=0, sample_weight=[1, 0.25, 1500], ax=ax)
    assert texts(ax.texts) == ["0.25", "1,500"]


def test_dataframes_keep_their_names(ax):
    pd = pytest.importorskip("pandas")
    plot.contingency(pd.crosstab(pd.Series(["a", "b"]), pd.Series(["y", "x"])), ax=ax)
    assert texts(ax.get_yticklabels() + ax.get_xticklabels()) == ["a", "b", "y", "x"]
    plot.exemplars(pd.DataFrame(X, columns=["$\\a$", "b"]), RESULT, ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$\\a$", "b")
    render(ax)


def test_a_huge_sparse_table_is_summed_in_blocks(ax):
    n = 300_000
    plot.contingency(np.arange(n), np.random.default_rng(2).permutation(n), ax=ax)
    assert_array_equal(ax.images[0].get_array().filled(0), 2000 * np.eye(150))
    assert ax.images[0].colorbar.ax.get_ylabel() == "items in a block of 2,000 by 2,000 cells"
    render(ax)


def test_exemplars_are_marked_and_joined_to_their_points(ax):
    spokes, dots, marks = plot.exemplars(X, RESULT, ax=ax).collections
    centres = X[RESULT.exemplars]
    assert_array_equal(dots.get_offsets(), X)
    assert_array_equal(marks.get_offsets(), centres)
    assert_array_equal(spokes.get_segments(), np.stack([X, centres[RESULT.labels]], axis=1))
    colours = np.unique(dots.get_facecolors(), axis=0, return_inverse=True)[1].ravel()
    assert cc.adjusted_rand_score(colours, RESULT.labels) == 1


def test_one_column_is_drawn_against_the_cluster(ax):
    dots = plot.exemplars(X[:, :1], RESULT, ax=ax).collections[1]
    assert_array_equal(dots.get_offsets(), np.column_stack([X[:, 0], RESULT.labels]))


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array, lambda wide: wide + 1e6])
def test_more_columns_are_projected_on_principal_components(ax, hold):
    generator = np.random.default_rng(3)
    wide = X @ generator.normal(size=(2, 30)) + generator.normal(size=(60, 30))
    dots = plot.exemplars(hold(wide), RESULT, ax=ax).collections[1]
    assert_allclose(pdist(dots.get_offsets()), pdist(PCA(2).fit_transform(wide)), atol=1e-6)


def test_many_points_are_sampled_and_the_legend_says_so(ax):
    n = 10**6
    result = RESULT._replace(exemplars=np.arange(300), labels=np.arange(n) % 300)
    dots, marks = plot.exemplars(np.arange(2.0 * n).reshape(n, 2), result, ax=ax).collections
    assert (len(dots.get_offsets()), len(marks.get_offsets())) == (20_000, 300)
    assert texts(ax.get_legend().get_texts()) == ["20,000 of 1,000,000 points", "300 exemplars"]


def test_convergence_draws_the_history(ax):
    history = RESULT.history.copy()
    history.damping[10:] = 0.99
    plot.convergence(RESULT._replace(history=history, converged=False), ax=ax)
    assert_array_equal(ax.lines[0].get_ydata(), history.n_exemplars)
    assert ax.lines[2].get_xdata()[0] == 11
    assert_array_equal(ax.figure.axes[1].lines[0].get_ydata(), history.change)
    assert "not converged" in ax.get_xlabel()


@pytest.mark.parametrize("points", [np.ones((1, 3)), np.ones((4, 3))])
def test_a_run_without_rounds(points):
    result = cc.find_exemplars(points, preference=-1)
    left, right = Figure().subplots(1, 2)
    assert "no rounds" in plot.convergence(result, ax=left).texts[0].get_text()
    assert_allclose(plot.exemplars(points, result, ax=right).collections[2].get_offsets(), 0)
    render(left)


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (lambda ax: plot.silhouette(X, LABELS[1:], ax=ax), ValueError, "one label for each"),
        (lambda ax: plot.silhouette(X, LABELS, colour="red", ax=ax), TypeError, "colour"),
        (lambda ax: plot.contingency(LABELS, ax=ax), ValueError, "2-D"),
        (lambda ax: plot.contingency([], [], ax=ax), ValueError, "no items"),
        (lambda ax: plot.contingency([[1]], ignore_true=0, ax=ax), TypeError, "two labelings"),
        (lambda ax: plot.exemplars(X[1:], RESULT, ax=ax), ValueError, "59 rows"),
        (lambda ax: plot.exemplars(X * np.nan, RESULT, ax=ax), ValueError, "NaN at row 0"),
        (lambda ax: plot.exemplars(X, LABELS, ax=ax), TypeError, "find_exemplars"),
        (lambda ax: plot.convergence(LABELS, ax=ax), TypeError, "find_exemplars"),
    ],
)
def test_bad_input_is_refused_before_anything_is_drawn(ax, draw, error, message):
    with pytest.raises(error, match=message):
        draw(ax)
    assert not ax.has_data()


def test_the_manuals_example(run_manual, tmp_path, monkeypatch):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    monkeypatch.chdir(tmp_path)
    run_manual("plots.md")
    pyplot.close("all")
    assert (tmp_path / "convergence.png").exists()
