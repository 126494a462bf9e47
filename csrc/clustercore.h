/* clustercore: exact clustering scores and affinity propagation, in C11.
 *
 * Every function is reentrant, leaves its input unchanged, frees what it took when it fails, and
 * gives the same bits with any executor. Arrays are contiguous and aligned for their type. */
#ifndef CLUSTERCORE_H
#define CLUSTERCORE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    CC_OK = 0,
    CC_NO_MEMORY,
    CC_STOPPED,    /* a callback asked to stop */
    CC_BAD_INPUT,  /* a stated precondition does not hold */
    CC_NOT_FINITE, /* a value is NaN or infinite, or a distance is negative */
    CC_TOO_LARGE   /* past a stated limit */
} cc_status;

/* The vector instructions in use: "portable", "avx2", "avx512" or "neon". The environment
 * variable CLUSTERCORE_ISA, read once, selects another that the processor has. */
const char *cc_instruction_set(void);

/* ---- Threads ---------------------------------------------------------------------------- */

typedef cc_status (*cc_task)(void *context, size_t index, int worker);

/* The caller's threads. Wherever an executor is taken, NULL means serial and unstoppable. */
typedef struct {
    void *state;
    int n_workers;

    /* Must act as this loop, though in any order and on any workers in [0, n_workers), each of
     * which runs one task at a time. NULL is the loop itself.
     *
     *     for (size_t i = 0; i < n_tasks; i++)
     *         if ((status = task(context, i, 0)) != CC_OK) return status;
     *     return CC_OK;
     */
    cc_status (*run)(void *state, cc_task task, void *context, size_t n_tasks);

    /* Called often and from any worker, with a lower bound on the share of the work that is
     * done. Nonzero stops the call with CC_STOPPED. May be NULL. */
    int (*poll)(void *state, int worker, double done);
} cc_executor;

/* ---- Points ----------------------------------------------------------------------------- */

typedef enum { CC_FLOAT32, CC_FLOAT64 } cc_dtype;

typedef enum {
    CC_EUCLIDEAN,
    CC_SQEUCLIDEAN,
    CC_COSINE,
    CC_CORRELATION,
    CC_MANHATTAN,
    CC_CHEBYSHEV
} cc_metric;

/* A matrix of fewer than 2^31 rows: row-major if row_starts is NULL, and otherwise compressed
 * sparse rows whose columns ascend without repeats. */
typedef struct {
    const void *values;
    cc_dtype dtype;
    size_t n_rows, n_columns;
    const int64_t *row_starts;
    const int32_t *columns;
} cc_matrix;

typedef enum {
    CC_BY_ROWS,    /* entry i * n + j is the distance from i to j */
    CC_BY_COLUMNS, /* entry j * n + i is */
    CC_CONDENSED   /* the entries above the diagonal, row by row */
} cc_layout;

/* Precomputed distances. They need not be symmetric, and the diagonal counts as 0. */
typedef struct {
    const void *values;
    cc_dtype dtype;
    size_t n_points;
    cc_layout layout;
} cc_distances;

typedef struct {
    const int32_t *labels; /* below n_clusters; a negative one leaves its point out */
    size_t n_clusters;     /* some may be empty, but at least two must have points */
    const double *weights; /* whole numbers of repeats, 2^53 at most in all; NULL for ones */
} cc_clustering;

/* ---- Silhouette (Rousseeuw 1987) -------------------------------------------------------- */

/* Which mean distance to the other clusters is b. CC_MEAN pools their points. */
typedef enum { CC_NEAREST, CC_MEAN, CC_FURTHEST } cc_between;

/* Writes one row of samples for each clustering: every point's silhouette, or NaN if left out.
 * Each is within 1e-12 of the exact value, or 1e-6 for float32 points. */
cc_status cc_silhouette(const cc_matrix *points, cc_metric metric, const cc_clustering *clusterings,
                        size_t n_clusterings, cc_between between, double *samples,
                        const cc_executor *executor);

cc_status cc_silhouette_precomputed(const cc_distances *distances, const cc_clustering *clusterings,
                                    size_t n_clusterings, cc_between between, double *samples,
                                    const cc_executor *executor);

/* ---- Dispersion ------------------------------------------------------------------------- */

/* What is known of each cluster, in the caller's arrays. An empty cluster has zeros. */
typedef struct {
    size_t n_clusters, n_columns;
    double *sizes;
    double *centroids;  /* 2 n_columns each: the rounded centroid, then what rounding left out */
    double *rms_radii;  /* the root mean square distance to the centroid */
    double *mean_radii; /* the mean distance; NULL unless cc_davies_bouldin is to be called */
} cc_moments;

/* Fills the arrays. CC_NOT_FINITE also for some values past 2^960. One cluster will do. */
cc_status cc_measure_moments(const cc_matrix *points, const cc_clustering *clustering,
                             cc_moments *moments, const cc_executor *executor);

/* Adds the points behind `part`, whose cluster c is cluster places[c] of `whole`. Mean radii do
 * not merge. */
void cc_merge_moments(cc_moments *whole, const cc_moments *part, const int32_t *places);

/* Both need two clusters or more, and none empty. */
cc_status cc_calinski_harabasz(const cc_moments *moments, double *score);
cc_status cc_davies_bouldin(const cc_moments *moments, double *score, const cc_executor *executor);

#ifdef __cplusplus
}
#endif
#endif
