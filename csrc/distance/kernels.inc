#include "distance/measure.inc"
#include "distance/condition.inc"

static const cc_distance_kernels KERNEL(kernels) = {KERNEL(transpose),     KERNEL(pack),
                                                    KERNEL(measure), KERNEL(sum),       KERNEL(widen_extent),
                                                    KERNEL(are_distances), KERNEL(normalise)};
