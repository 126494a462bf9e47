/* From distances to each point's two sums, and from those to its silhouette. */
#include "silhouette/silhouette.h"

#define CC_KERNELS "silhouette/tally.inc"
#include "simd/each_isa.h"

const cc_tally_kernels *cc_tally_kernels_for(cc_dtype dtype)
{
    return CC_DISPATCH_DTYPE(kernels, dtype);
}

void cc_clear_tally(const cc_groups *groups, cc_tally tally)
{
    for (size_t l = 0; l < cc_round_up(tally.points.count, CC_LANE_MULTIPLE); l++) {
        tally.open[l] = tally.own[l] = 0;
        tally.other[l] = cc_no_other(groups->between);
    }
}

void cc_close_cluster(const cc_groups *groups, cc_tally tally, size_t cluster)
{
    size_t first = tally.points.first;
    size_t end = CC_MIN(first + tally.points.count, groups->starts[cluster + 1]);
    for (size_t point = CC_MAX(first, groups->starts[cluster]); point < end; point++) {
        tally.own[point - first] = tally.open[point - first];
        tally.open[point - first] = cc_no_other(groups->between);
    }
    cc_tally_kernels_for(CC_FLOAT64)
        ->join_other(groups->between, tally.open, groups->inverse_sizes[cluster], tally.other,
                     tally.points.count);
}

void cc_tally_tile(const cc_groups *groups, cc_tally tally, cc_subset others, cc_tile tile)
{
    const cc_tally_kernels *kernels = cc_tally_kernels_for(tile.dtype);
    size_t at = others.first, end = others.first + others.count;
    size_t step = (tile.turned ? 1 : tile.stride) * cc_dtype_size(tile.dtype);
    for (size_t cluster = (size_t)groups->clusters[at]; at < end; cluster++) {
        size_t cluster_end = groups->starts[cluster + 1], count = CC_MIN(cluster_end, end) - at;
        const char *part = (const char *)tile.values + (at - others.first) * step;
        const double *weights = groups->weights + at;
        if (tile.turned)
            kernels->add_lanes(part, tile.stride, weights, count, tally.open, tally.points.count);
        else
            kernels->add_rows(part, tile.stride, weights, count, 0, tally.open, tally.points.count);
        at += count;
        if (at == cluster_end) cc_close_cluster(groups, tally, cluster);
    }
}

double cc_silhouette_of(const cc_groups *groups, size_t cluster, double own, double other)
{
    double size = groups->sizes[cluster];
    if (size <= groups->one) return 0;
    double a = own / (size - groups->one);
    double b = groups->between == CC_MEAN ? other / (groups->total - size) : other;
    return a == b ? 0 : (b - a) / CC_MAX(a, b);
}
