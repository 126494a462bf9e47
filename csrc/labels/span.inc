/* Passes over aligned, contiguous integers, in plain loops that compilers vectorise. */

#define WIDEN_BOUNDS(type)                                                                         \
    {                                                                                              \
        const type *labels = values;                                                               \
        type least = labels[0], most = labels[0];                                                  \
        for (size_t i = 0; i < count; i++) {                                                       \
            least = CC_MIN(least, labels[i]);                                                      \
            most = CC_MAX(most, labels[i]);                                                        \
        }                                                                                          \
        found->low = CC_MIN(found->low, least);                                                    \
        found->high = CC_MAX(found->high, most);                                                   \
        return;                                                                                    \
    }

static void KERNEL(widen_bounds)(const void *values, size_t width, size_t count, bounds *found)
{
    if (width == 1) WIDEN_BOUNDS(int8_t)
    if (width == 2) WIDEN_BOUNDS(int16_t)
    if (width == 4) WIDEN_BOUNDS(int32_t)

    /* Most 64-bit labels fit 32 bits, whose minimum and maximum are single instructions. */
    uint64_t bits = 0;
    uint32_t narrow_least = UINT32_MAX, narrow_most = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t raised = ((const uint64_t *)values)[i] + (UINT64_C(1) << 31);
        bits |= raised;
        narrow_least = CC_MIN(narrow_least, (uint32_t)raised);
        narrow_most = CC_MAX(narrow_most, (uint32_t)raised);
    }
    if (bits >> 32) WIDEN_BOUNDS(int64_t)
    found->low = CC_MIN(found->low, narrow_least + (int64_t)INT32_MIN);
    found->high = CC_MAX(found->high, narrow_most + (int64_t)INT32_MIN);
}

/* An offset is in [0, size) if neither it nor size - 1 - offset has its top bit set. */
#define READ_OFFSETS(type, word)                                                                   \
    {                                                                                              \
        const type *labels = values;                                                               \
        word low = (word)span->low, last = (word)size - 1, signs = 0;                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            word offset = (word)labels[i] - low;                                                   \
            signs |= offset | (last - offset);                                                     \
            offsets[i] = base[i] * size + (uint32_t)offset;                                        \
        }                                                                                          \
        return signs >> (8 * sizeof signs - 1) == 0;                                               \
    }

static bool KERNEL(read_offsets)(const cc_span *span, const void *restrict values, size_t count,
                                 const uint32_t *restrict base, uint32_t *restrict offsets)
{
    uint32_t size = (uint32_t)span->size;
    if (span->labels.width == 1) READ_OFFSETS(int8_t, uint32_t)
    if (span->labels.width == 2) READ_OFFSETS(int16_t, uint32_t)
    if (span->labels.width == 4) READ_OFFSETS(int32_t, uint32_t)
    READ_OFFSETS(int64_t, uint64_t)
}

#undef WIDEN_BOUNDS
#undef READ_OFFSETS
