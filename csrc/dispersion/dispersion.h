/* Centroids and radii of clusters: what the silhouette borrows, and the kernels behind them. */
#ifndef CC_DISPERSION_H
#define CC_DISPERSION_H

#include "distance/space.h"

/* The arrays come from the arena, without mean radii. */
cc_status cc_take_moments(cc_moments *moments, const cc_matrix *points,
                          const cc_clustering *clustering, cc_arena *arena, cc_crew crew);

/* Coordinate j of a - b, for centroids of d columns. */
CC_INLINE double cc_centroid_gap(const double *a, const double *b, size_t d, size_t j)
{
    return (a[j] - b[j]) + (a[d + j] - b[d + j]);
}

/* |scale * centroid|^2 */
double cc_centroid_square(const double *centroid, size_t n_columns, double scale);

/* |scale * (row - centroid)|^2 for a row of a sparse matrix, given cc_centroid_square. */
double cc_sparse_square(const cc_matrix *points, size_t row, const double *centroid,
                        double centroid_square, double scale);

/* Rows [first, end) of the points, skipping those not in the clusters [low, high). */
typedef struct {
    const cc_matrix *points;
    const cc_clustering *clustering;
    size_t first, end, low, high;
} cc_stretch;

/* Distances to these centroids are multiplied by `scale` before they are squared. */
typedef struct {
    const double *centroids;
    const double *squares; /* cc_centroid_square of each, for sparse points */
    double scale;
} cc_centres;

/* By cluster: the weighted sums of squared and of plain distances to the centroid. */
typedef struct {
    double squares[2], lengths[2]; /* each as in exact.h */
} cc_spread;

typedef struct {
    /* Adds each row to its cluster's size and to its exact sums, laid out as centroids are. */
    void (*add_rows)(cc_stretch rows, double *sizes, double *sums);
    void (*add_spread)(cc_stretch rows, cc_centres centres, bool lengths, cc_spread *spreads);
} cc_row_passes;

const cc_row_passes *cc_row_passes_for(const cc_matrix *points);

#endif
