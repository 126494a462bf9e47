/* The two passes over dense rows. Few columns are made a constant, as the loops' overhead would
 * outweigh their work. */

CC_INLINE void KERNEL(add_row)(const real *x, size_t d, double *high, double *low)
{
    size_t j = 0;
    for (; j + WIDE_LANES <= d; j += WIDE_LANES) { /* cc_add_exactly */
        wide value = wide_from(x + j), before = wide_load(high + j);
        wide sum = wide_add(before, value), taken = wide_sub(sum, before);
        wide lost = wide_add(wide_sub(before, wide_sub(sum, taken)), wide_sub(value, taken));
        wide_store(high + j, sum);
        wide_store(low + j, wide_add(wide_load(low + j), lost));
    }
    for (; j < d; j++)
        cc_add_exactly(&high[j], &low[j], x[j]);
}

CC_INLINE void KERNEL(add_rows_of)(size_t d, cc_stretch rows, double *sizes, double *sums)
{
    const real *values = rows.points->values;
    const int32_t *labels = rows.clustering->labels;
    const double *weights = rows.clustering->weights;
    for (size_t i = rows.first; i < rows.end; i++) {
        size_t c = cluster_at(labels, i);
        if (c - rows.low >= rows.high - rows.low) continue;
        double *high = sums + 2 * d * c, *low = high + d;
        sizes[c] += weights ? weights[i] : 1;
        if (!weights)
            KERNEL(add_row)(values + i * d, d, high, low);
        else
            for (size_t j = 0; j < d; j++)
                cc_add_product_exactly(&high[j], &low[j], weights[i], values[i * d + j]);
    }
}

CC_INLINE double KERNEL(square)(const real *x, size_t d, const double *centroid, double scale)
{
    double square = 0, lanes[WIDE_LANES];
    size_t j = 0;
    if (d >= WIDE_LANES) {
        wide sum = wide_set(0);
        for (; j + WIDE_LANES <= d; j += WIDE_LANES) {
            wide gap = wide_sub(wide_from(x + j), wide_load(centroid + j));
            gap = wide_mul(wide_sub(gap, wide_load(centroid + d + j)), wide_set(scale));
            sum = wide_fma(gap, gap, sum);
        }
        wide_store(lanes, sum);
        CC_UNROLLED_FOR (size_t half = WIDE_LANES / 2; half > 0; half /= 2)
            for (size_t l = 0; l < half; l++)
                lanes[l] += lanes[l + half];
        square = lanes[0];
    }
    for (; j < d; j++) {
        double gap = (x[j] - centroid[j] - centroid[d + j]) * scale;
        square += gap * gap;
    }
    return square;
}

CC_INLINE void KERNEL(add_spread_of)(size_t d, cc_stretch rows, cc_centres centres, bool lengths,
                                     cc_spread *spreads)
{
    const real *values = rows.points->values;
    const int32_t *labels = rows.clustering->labels;
    const double *weights = rows.clustering->weights;
    for (size_t i = rows.first; i < rows.end; i++) {
        size_t c = cluster_at(labels, i);
        if (c - rows.low >= rows.high - rows.low) continue;
        double square =
            KERNEL(square)(values + i * d, d, centres.centroids + 2 * d * c, centres.scale);
        add_to_spread(&spreads[c], square, weights ? weights[i] : 1, lengths);
    }
}

#define WITH_COLUMNS(function, ...)                                                                \
    switch (rows.points->n_columns) {                                                              \
    case 1:                                                                                        \
        function(1, __VA_ARGS__);                                                                  \
        break;                                                                                     \
    case 2:                                                                                        \
        function(2, __VA_ARGS__);                                                                  \
        break;                                                                                     \
    case 3:                                                                                        \
        function(3, __VA_ARGS__);                                                                  \
        break;                                                                                     \
    case 4:                                                                                        \
        function(4, __VA_ARGS__);                                                                  \
        break;                                                                                     \
    default:                                                                                       \
        function(rows.points->n_columns, __VA_ARGS__);                                             \
    }

static void KERNEL(add_rows)(cc_stretch rows, double *sizes, double *sums)
{
    WITH_COLUMNS(KERNEL(add_rows_of), rows, sizes, sums);
}

static void KERNEL(add_spread)(cc_stretch rows, cc_centres centres, bool lengths,
                               cc_spread *spreads)
{
    WITH_COLUMNS(KERNEL(add_spread_of), rows, centres, lengths, spreads);
}

#undef WITH_COLUMNS

static const cc_row_passes KERNEL(passes) = {KERNEL(add_rows), KERNEL(add_spread)};
