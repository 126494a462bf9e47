"""Too little memory, input past the limits, and input past 2**31 elements."""

import sys

import numpy as np
import pytest
from safety.calls import SANITIZED, run_python

import clustercore as cc

capped = pytest.mark.skipif(sys.platform != "linux" or SANITIZED, reason="caps the address space")

CAP = """
        import resource
        import numpy as np, pytest
        import clustercore as cc

        def allow(megabytes):
            with open("/proc/self/statm") as sizes:
                used = int(sizes.read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + int(megabytes * 2**20), most))

        def lift():
            resource.setrlimit(resource.RLIMIT_AS, (most, most))

        most = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_CPU, (200, 200))
"""


def run_capped(code):
    # Fixed thresholds make glibc return what is freed, so that it cannot serve the next call.
    output = run_python(
        CAP + code, MALLOC_MMAP_THRESHOLD_="65536", MALLOC_ARENA_MAX="1", OPENBLAS_NUM_THREADS="1"
    )
    if "not enforced" in output:
        pytest.skip("this system ignores a cap on the address space")
    return output


ENFORCED = """
        allow(8)
        try:
            bytearray(2**28)
            print("not enforced")
            raise SystemExit
        except MemoryError:
            lift()
"""


@capped
def test_short_of_memory_and_of_threads():
    """The smaller allowances have no room for a thread's stack either."""
    run_capped(
        ENFORCED
        + """
        from safety.calls import CALLS

        sizes = {"compare-weighted": 10**5, "pairwise_scores": 10**5, "find_exemplars": 400}
        jobs = [(CALLS[name], CALLS[name].arguments(n)) for name, n in sizes.items()]
        wide = np.random.default_rng(0).normal(size=(400, 500))
        jobs.append((CALLS["evaluate"], [wide, np.arange(400) % 7]))
        expected = [call(*arguments, n_threads=1) for call, arguments in jobs]
        outcomes = set()
        for megabytes in [0, 0.3, 1, 3, 7, 14, 100]:
            for i, (call, arguments) in enumerate(jobs):
                allow(megabytes)
                try:
                    found = call(*arguments, n_threads=4)
                except MemoryError:
                    found = None
                lift()
                assert found is None or np.array_equal(found, expected[i])
                outcomes.add((i, found is None))
        assert len(outcomes) == 2 * len(jobs), outcomes
    """
    )


PAST_THE_LIMITS = {
    "cc.silhouette_score(tall, ones(2**31))": "limit",
    "cc.calinski_harabasz_score(tall, ones(2**31))": "limit",
    "cc.davies_bouldin_score(tall.T, [0])": "limit",
    "cc.evaluate(tall, ones(2**31))": "limit",
    "cc.find_exemplars(tall)": "limit",
    "cc.affinity_propagation(ones((2**31, 2**31)))": "limit",
    "cc.silhouette_score(ones((2**31, 2**31)), ones(2**31), metric='precomputed')": "limit",
    "cc.silhouette_score(ones(2**30 * (2**31 - 1)), ones(2**31), metric='precomputed')": "limit",
    "cc.find_exemplars(ones(2**30 * (2**31 - 1)), 'precomputed')": "limit",
    "cc.silhouette_score([[0], [1], [2]], ones(2**40))": "inconsistent",
    "cc.rand_score(ones(2**53), ones(2**53))": "2**53",
    "cc.compare(ones(2**53), ones(2**53))": "2**53",
    "cc.compare(ones((2**27, 2**26)), ones((2**27, 2**26)))": "2**53",
    "cc.entropy(ones(2**53))": "2**53",
    "cc.pairwise_scores(ones((2, 2**53)))": "2**53",
    "cc.compare([0, 1], [0, 1], sample_weight=[2**52, 2**52])": "2**53",
    "cc.Contingency.from_counts([[2**52, 2**52]])": "2**53",
    "cc.Contingency.from_counts([[2**52]]) + cc.Contingency.from_counts([[2**52]])": "2**53",
    "cc.expected_mutual_information([[2**52, 2**52]], 2**53)": "2**53",
    "cc.silhouette_score([[0], [1], [2]], [0, 0, 1], sample_weight=[2**52, 2**52, 1])": "2**53",
}


@pytest.fixture(scope="module")
def refusals():
    output = run_capped(f"""
        def ones(shape):
            return np.broadcast_to(np.uint8(1), shape)

        tall = ones((2**31, 1))
        allow(200)
        for call in {list(PAST_THE_LIMITS)}:
            try:
                print(repr(eval(call)).splitlines()[0])
            except Exception as error:
                print(repr(error))
    """)
    return dict(zip(PAST_THE_LIMITS, output.splitlines(), strict=True))


@capped
@pytest.mark.parametrize("call", PAST_THE_LIMITS)
def test_input_past_a_limit_is_refused_before_it_is_read(call, refusals):
    assert refusals[call].startswith("ValueError")
    assert PAST_THE_LIMITS[call] in refusals[call]


N_LABELS = 3 * 10**9
N_ROWS = 50_000


@pytest.mark.heavy
@pytest.mark.parametrize("n_threads", [1, None])
def test_three_billion_labels(n_threads):
    """The last tenth, which lies past item 2**31, is a class; the clusters alternate."""
    truth, predicted = np.zeros((2, N_LABELS), np.uint8)
    truth[N_LABELS // 10 * 9 :] = 200
    predicted[1::2] = 1
    predicted[-1] = 7
    big, small = N_LABELS // 20 * 9, N_LABELS // 20
    table = cc.Contingency(truth, predicted, n_threads=n_threads)
    assert table.to_dense().tolist() == [[big, big, 0], [small, small - 1, 1]]

    def pairs(*sizes):
        return sum(size * (size - 1) // 2 for size in sizes)

    both, everyone = pairs(big, big, small, small - 1), pairs(N_LABELS)
    rows, columns = pairs(2 * big, 2 * small), pairs(big + small, big + small - 1)
    rand = cc.rand_score(truth[::-1], predicted[::-1], n_threads=n_threads)
    assert rand == pytest.approx((everyone + 2 * both - rows - columns) / everyone, abs=1e-15)
    entropy = -0.9 * np.log(0.9) - 0.1 * np.log(0.1)
    assert cc.entropy(truth, n_threads=n_threads) == pytest.approx(entropy, abs=1e-14)


def block_matrix(size, inside):
    """Distances of 1000 between blocks of this size, and ``inside(block)`` within each."""
    matrix = np.full((N_ROWS, N_ROWS), 1000, np.float32)
    for block, start in enumerate(range(0, N_ROWS, size)):
        matrix[start : start + size, start : start + size] = inside(block)
    np.fill_diagonal(matrix, 0)
    return matrix


@pytest.mark.heavy
def test_silhouette_of_fifty_thousand_rows():
    size = N_ROWS // 50
    distances, labels = block_matrix(size, lambda block: block + 1), np.arange(N_ROWS) // size
    for matrix in (distances, distances.T):
        samples = cc.silhouette_samples(matrix, labels, metric="precomputed")
        np.testing.assert_allclose(samples, 1 - (labels + 1) / 1000, atol=1e-6)


@pytest.mark.heavy
def test_affinity_propagation_of_fifty_thousand_rows():
    """Each block is a star: its hub is at distance 1 from the rest, which are 10 apart."""
    size = N_ROWS // 500

    def star(block):
        inside = np.full((size, size), 10)
        inside[block % size] = inside[:, block % size] = 1
        return inside

    similarities = block_matrix(size, star)
    similarities *= -1
    result = cc.find_exemplars(similarities, "similarity", preference=-50)
    assert result.exemplars.tolist() == [block * size + block % size for block in range(500)]
    assert result.net_similarity == -500 * (50 + size - 1)
    np.testing.assert_array_equal(result.labels, np.arange(N_ROWS) // size)
    # The links of -10 lie between the quantiles 0.9981 and 0.9999.
    by_columns = cc.find_exemplars(similarities.T, "similarity", preference_quantile=0.999)
    assert by_columns.preference == -10
    np.testing.assert_array_equal(by_columns.exemplars, result.exemplars)
