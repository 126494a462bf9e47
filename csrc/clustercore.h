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

/* The vector instructions in use: "portable", "avx2" or "neon". The environment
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

/* ---- Counting two labelings -------------------------------------------------------------- */

/* log(n!) for a whole number n >= 0, to a relative error under 1e-15. */
double cc_log_factorial(double n);

/* `count` integers of `width` bytes (1, 2, 4 or 8), `stride` bytes apart, aligned or not. Only
 * their equality matters, so they may be signed or unsigned. */
typedef struct {
    const void *values;
    size_t count, width;
    ptrdiff_t stride;
} cc_labels;

/* The rows or the columns of a table, some of which may be empty. The i-th stands for the label
 * ids[i], or for first_id + i if ids is NULL, cut to the labels' width. */
typedef struct {
    size_t size;
    double *sums;
    int64_t *ids, first_id;
} cc_axis;

/* The cells of a contingency table that are not zero, each once. Rows are true classes. */
typedef struct {
    cc_axis rows, columns;
    size_t n_cells;
    uint32_t *cell_rows, *cell_columns;
    double *counts, total;
    int whole; /* every weight was a whole number */
    void *memory;
} cc_table;

/* Counts labelings of equal length, in O(count) time and memory. `weights` is NULL, or finite and
 * not negative. The total must be under 2^53, and each side's distinct labels under 2^31. */
cc_status cc_count_labels(const cc_labels *truth, const cc_labels *predicted, const double *weights,
                          const cc_executor *executor, cc_table *table);

/* Harmless after a count that failed, and a second time. */
void cc_free_table(cc_table *table);

/* The mean mutual information of all tables with these margins: whole numbers of equal total. */
cc_status cc_expected_mutual_information(const double *row_sums, size_t n_rows,
                                         const double *column_sums, size_t n_columns,
                                         const cc_executor *executor, double *emi);

/* ---- Scores of a table ------------------------------------------------------------------- */

/* The groups of scores that are computed together. */
enum {
    CC_PAIR_SCORES = 1, /* needs a whole table */
    CC_INFORMATION_SCORES = 2,
    CC_CHANCE_SCORES = 4, /* needs a whole table */
    CC_OVERLAP_SCORES = 8,
    CC_ALL_SCORES = 15
};

/* By group, in the order above. nmi and ami divide by the arithmetic mean of the entropies. */
typedef struct {
    double ri, ari, fmi, pair_precision, pair_recall, pair_f1;

    double mi, nmi, nmi_min, nmi_geometric, nmi_max, homogeneity, completeness, v_measure;
    double entropy_true, entropy_pred, vi, vi_split, vi_merge;

    double emi, ami, ami_min, ami_geometric, ami_max;

    double bcubed_precision, bcubed_recall, bcubed_f1, purity, inverse_purity;
} cc_scores;

/* Sets at least the scores of `groups`, a sum of the flags above. */
cc_status cc_score_table(const cc_table *table, int groups, const cc_executor *executor,
                         cc_scores *scores);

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

/* ---- Affinity propagation (Frey and Dueck 2007) ------------------------------------------ */

/* What the matrix holds. A matrix of links is square and its diagonal is ignored. A similarity
 * of -infinity, a distance of +infinity or an entry absent from sparse rows forbids its link. */
typedef enum { CC_SIMILARITIES, CC_DISTANCES, CC_POINTS } cc_affinity_input;

/* Start from {0}: row-major similarities, the median preference, automatic damping, polish. */
typedef struct {
    cc_affinity_input input;
    cc_metric metric; /* for points, whose similarity is minus their distance */
    int column_major; /* for a dense matrix of links */

    /* The first of these that is set decides the preferences; with none, they are the median. */
    size_t n_clusters;         /* search for a preference, and give exactly so many clusters */
    const double *preferences; /* finite, and one for each point */
    const double *quantile;    /* of the allowed similarities, from 0 to 1 */

    /* Zero leaves each of these three to the library. */
    double damping; /* at least 0.5 and below 1 */
    size_t convergence_iter, max_iter;
    const double *tol; /* if set, also stop once no r(k,k) or a(k,k) moves by more */

    int skip_polish;
    uint64_t seed; /* of the noise that breaks ties between messages */
} cc_affinity_options;

typedef struct {
    int64_t n_exemplars;
    double change; /* the furthest that a finite r(k,k) or a(k,k) moved */
    double damping;
} cc_affinity_round;

typedef enum {
    CC_AFFINITY_NO_FAULT,
    CC_AFFINITY_NO_LINKS,        /* so there is no quantile to take */
    CC_AFFINITY_TOO_FEW_CLUSTERS /* n_exemplars is the fewest found to cover every point. The status
                                  * is CC_BAD_INPUT if that is proved, and else CC_TOO_LARGE */
} cc_affinity_fault;

typedef struct {
    size_t n_exemplars;
    int64_t *exemplars; /* ascending */
    int64_t *labels;    /* for each point, a position in `exemplars` */
    double net_similarity;
    double preference; /* that of point 0 */

    int converged;
    size_t n_iter; /* 0 if all similarities are equal and all preferences too */
    cc_affinity_round *history;                      /* n_iter of them */
    double *self_responsibility, *self_availability; /* r(k,k) and a(k,k) after the last round */

    cc_affinity_fault fault; /* may tell the cause of a failure */
    void *memory;
} cc_affinity_result;

/* Clusters the rows of `data`. CC_NOT_FINITE for a NaN, a similarity of +infinity, a negative
 * distance or an infinite coordinate. A result needs cc_affinity_free only after CC_OK. */
cc_status cc_affinity_propagation(const cc_matrix *data, const cc_affinity_options *options,
                                  const cc_executor *executor, cc_affinity_result *result);
void cc_affinity_free(cc_affinity_result *result);

#ifdef __cplusplus
}
#endif
#endif
