/* Reductions of tiles, in double precision. */

static void KERNEL(add_rows)(const void *tile, size_t stride, const double *weights, size_t n_rows,
                             double base, double *sums, size_t n_lanes)
{
    enum { WIDTH = 8 };
    for (size_t l = 0; l < n_lanes; l += WIDTH * WIDE_LANES) {
        const real *row = (const real *)tile + l;
        wide sum[WIDTH];
        CC_UNROLLED_FOR (size_t v = 0; v < WIDTH; v++)
            sum[v] = wide_set(base);
        for (size_t r = 0; r < n_rows; r++, row += stride)
            CC_UNROLLED_FOR (size_t v = 0; v < WIDTH; v++)
                sum[v] = wide_fma(wide_from(row + v * WIDE_LANES), wide_set(weights[r]), sum[v]);
        CC_UNROLLED_FOR (size_t v = 0; v < WIDTH; v++) {
            double *out = sums + l + v * WIDE_LANES;
            wide_store(out, wide_add(wide_load(out), sum[v]));
        }
    }
}

static void KERNEL(add_lanes)(const void *tile, size_t stride, const double *weights,
                              size_t n_lanes, double *sums, size_t n_rows)
{
    enum { HEIGHT = 8 };
    size_t whole = n_lanes - n_lanes % WIDE_LANES;
    for (size_t first = 0; first < n_rows; first += HEIGHT) {
        const real *rows = (const real *)tile + first * stride;
        double totals[HEIGHT];
        wide sum[HEIGHT];
        CC_UNROLLED_FOR (size_t r = 0; r < HEIGHT; r++)
            sum[r] = wide_set(0);
        for (size_t l = 0; l < whole; l += WIDE_LANES)
            CC_UNROLLED_FOR (size_t r = 0; r < HEIGHT; r++)
                sum[r] = wide_fma(wide_from(rows + r * stride + l), wide_load(weights + l), sum[r]);
        CC_UNROLLED_FOR (size_t r = 0; r < HEIGHT; r++)
            totals[r] = whole ? wide_sum(sum[r]) : 0;
        for (size_t l = whole; l < n_lanes; l++)
            CC_UNROLLED_FOR (size_t r = 0; r < HEIGHT; r++)
                totals[r] += weights[l] * rows[r * stride + l];
        CC_UNROLLED_FOR (size_t r = 0; r < HEIGHT; r++)
            sums[first + r] += totals[r];
    }
}

CC_INLINE void KERNEL(scatter_rows_of)(const real *tile, size_t width, const int32_t *clusters,
                                       const double *weights, size_t n_rows, double *sums)
{
    for (size_t r = 0; r < n_rows; r++, tile += width) {
        double *out = sums + (size_t)clusters[r] * width;
        wide weight = wide_set(weights[r]);
        CC_UNROLLED_FOR (size_t l = 0; l < width; l += WIDE_LANES)
            wide_store(out + l, wide_fma(wide_from(tile + l), weight, wide_load(out + l)));
    }
}

static void KERNEL(scatter_rows)(const void *tile, size_t width, const int32_t *clusters,
                                 const double *weights, size_t n_rows, double *sums)
{
    if (width == CC_FEWEST_LANES)
        KERNEL(scatter_rows_of)(tile, CC_FEWEST_LANES, clusters, weights, n_rows, sums);
    else
        KERNEL(scatter_rows_of)(tile, CC_LANE_MULTIPLE, clusters, weights, n_rows, sums);
}

static void KERNEL(join_other)(cc_between between, double *sums, double inverse_size, double *other,
                               size_t n_lanes)
{
    for (size_t l = 0; l < n_lanes; l += WIDE_LANES) {
        wide sum = wide_load(sums + l), so_far = wide_load(other + l);
        wide mean = wide_mul(sum, wide_set(inverse_size));
        wide_store(other + l, between == CC_NEAREST    ? wide_min(so_far, mean)
                              : between == CC_FURTHEST ? wide_max(so_far, mean)
                                                       : wide_add(so_far, sum));
        wide_store(sums + l, wide_set(0));
    }
}

CC_INLINE wide KERNEL(square_plus)(const void *row, size_t l, double offset)
{
    wide distance = wide_from((const real *)row + l);
    return wide_fma(distance, distance, wide_set(offset));
}

static void KERNEL(keep_least)(const void *row, double offset, int32_t cluster, double *least,
                               int32_t *which, size_t n_lanes)
{
    for (size_t l = 0; l < n_lanes; l += WIDE_LANES) {
        wide value = KERNEL(square_plus)(row, l, offset), so_far = wide_load(least + l);
        unsigned below = wide_less(value, so_far);
        if (!below) continue;
        wide_store(least + l, wide_min(so_far, value));
        CC_UNROLLED_FOR (size_t bit = 0; bit < WIDE_LANES; bit++) /* a choice without a branch */
            which[l + bit] += (cluster - which[l + bit]) & -(int32_t)(below >> bit & 1);
    }
}

static size_t KERNEL(list_below)(const void *row, double offset, const double *bars, size_t n_lanes,
                                 int32_t *listed)
{
    size_t count = 0;
    for (size_t l = 0; l < n_lanes; l += WIDE_LANES) {
        unsigned below = wide_less(KERNEL(square_plus)(row, l, offset), wide_load(bars + l));
        if (!below) continue;
        CC_UNROLLED_FOR (size_t bit = 0; bit < WIDE_LANES; bit++) {
            listed[count] = (int32_t)(l + bit);
            count += below >> bit & 1;
        }
    }
    return count;
}

static double KERNEL(scale_offset)(const void *row, const double *centroid, size_t d, double scale,
                                   void *out)
{
    enum { WIDTH = 16 };
    double squares[WIDTH] = {0}, square = 0;
    size_t j = 0;
    for (; j + WIDTH <= d; j += WIDTH) {
        double gaps[WIDTH];
        for (size_t l = 0; l < WIDTH; l++) {
            gaps[l] = ((const real *)row)[j + l] - centroid[j + l] - centroid[d + j + l];
            squares[l] += gaps[l] * gaps[l];
        }
        for (size_t l = 0; l < WIDTH; l++)
            ((real *)out)[j + l] = (real)(gaps[l] * scale);
    }
    for (size_t l = 0; j > 0 && l < WIDTH; l++)
        square += squares[l];
    for (; j < d; j++) {
        double gap = ((const real *)row)[j] - centroid[j] - centroid[d + j];
        ((real *)out)[j] = (real)(gap * scale);
        square += gap * gap;
    }
    return square;
}

static const cc_tally_kernels KERNEL(kernels) = {
    KERNEL(add_rows),   KERNEL(add_lanes),  KERNEL(scatter_rows), KERNEL(join_other),
    KERNEL(keep_least), KERNEL(list_below), KERNEL(scale_offset),
};
