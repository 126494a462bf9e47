/* The two passes that moments take over dense or sparse rows. */
#include "base/exact.h"
#include "dispersion/dispersion.h"

/* Read once, since another thread may change the caller's labels. Negative ones become huge. */
CC_INLINE size_t cluster_at(const volatile int32_t *labels, size_t i)
{
    return (uint32_t)labels[i];
}

CC_INLINE void add_to_spread(cc_spread *spread, double square, double weight, bool lengths)
{
    cc_add_exactly(&spread->squares[0], &spread->squares[1], weight * square);
    if (lengths) cc_add_exactly(&spread->lengths[0], &spread->lengths[1], weight * sqrt(square));
}

#define CC_KERNELS "dispersion/rows.inc"
#include "simd/each_isa.h"

double cc_centroid_square(const double *centroid, size_t n_columns, double scale)
{
    double high = 0, low = 0;
    for (size_t j = 0; j < n_columns; j++)
        cc_add_exactly(&high, &low, (centroid[j] * scale) * (centroid[j] * scale));
    return high + low;
}

/* The columns that the row lacks give the centroid's square less the stored columns' share. Where
 * that difference would cost the result more than 5 bits, they are summed one by one. */
double cc_sparse_square(const cc_matrix *points, size_t row, const double *centroid,
                        double centroid_square, double scale)
{
    const size_t d = points->n_columns;
    const size_t start = (size_t)points->row_starts[row], end = (size_t)points->row_starts[row + 1];
    double stored = 0, covered = 0, absent = 0;
    for (size_t at = start; at < end; at++) {
        size_t j = (size_t)points->columns[at];
        double gap =
            (cc_real_at(points->values, points->dtype, at) - centroid[j] - centroid[d + j]) * scale;
        stored += gap * gap;
        covered += (centroid[j] * scale) * (centroid[j] * scale);
    }
    double square = stored + (centroid_square - covered);
    if (square >= 0x1p-5 * centroid_square) return square;
    for (size_t j = 0, at = start; j < d; j++) {
        if (at < end && (size_t)points->columns[at] == j)
            at++;
        else
            absent += (centroid[j] * scale) * (centroid[j] * scale);
    }
    return stored + absent;
}

static void add_sparse_rows(cc_stretch rows, double *sizes, double *sums)
{
    const cc_matrix *points = rows.points;
    for (size_t i = rows.first, d = points->n_columns; i < rows.end; i++) {
        size_t c = cluster_at(rows.clustering->labels, i);
        if (c - rows.low >= rows.high - rows.low) continue;
        double weight = rows.clustering->weights ? rows.clustering->weights[i] : 1;
        sizes[c] += weight;
        for (size_t at = (size_t)points->row_starts[i]; at < (size_t)points->row_starts[i + 1];
             at++) {
            double *high = sums + 2 * d * c + points->columns[at];
            cc_add_product_exactly(high, high + d, weight,
                                   cc_real_at(points->values, points->dtype, at));
        }
    }
}

static void add_sparse_spread(cc_stretch rows, cc_centres centres, bool lengths, cc_spread *spreads)
{
    for (size_t i = rows.first, d = rows.points->n_columns; i < rows.end; i++) {
        size_t c = cluster_at(rows.clustering->labels, i);
        if (c - rows.low >= rows.high - rows.low) continue;
        const double *centroid = centres.centroids + 2 * d * c, *weights = rows.clustering->weights;
        double square =
            cc_sparse_square(rows.points, i, centroid, centres.squares[c], centres.scale);
        add_to_spread(&spreads[c], square, weights ? weights[i] : 1, lengths);
    }
}

const cc_row_passes *cc_row_passes_for(const cc_matrix *points)
{
    static const cc_row_passes sparse = {add_sparse_rows, add_sparse_spread};
    return points->row_starts ? &sparse : CC_DISPATCH_DTYPE(passes, points->dtype);
}
