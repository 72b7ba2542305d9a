/* Screening for non-finite input, and exact scaling to a safe range. */
#ifndef LANEWISE_KERNELS_LINALG_SCALING_H
#define LANEWISE_KERNELS_LINALG_SCALING_H

#include "kernels/lanes/element.h"

/* The size of the largest entry while a matrix is decomposed. A sum of squares cannot overflow, and
 * the square of an entry underflows only if it is smaller by eps sqrt(tiny), which is 1e-26 in
 * float32. So the texts may multiply any two entries, but never three. */
#define WORKING_SIZE (1 / REAL_EPSILON)

typedef struct {
    lane_mask finite;
    lane unit; /* the power of two by which the matrix was divided */
} scaling;

/* Replaces a matrix that has a non-finite entry by zeros. Scales any other so that its largest
 * entry is between `size` and twice that, or as near as one normal factor gets it. */
static inline scaling screen_and_scale(matrix a, real size) {
    lane_mask finite = mask_all();
    lane largest = lane_zero();
    for (int j = 0; j < a.columns; j++) {
        for (int i = 0; i < a.rows; i++) {
            finite = mask_and(finite, element_is_finite(entry(a, i, j)));
            largest = lane_max(largest, element_size(entry(a, i, j)));
        }
    }
    largest = lane_keep(finite, largest);

    lane unit = lane_max(lane_times(1 / size, lane_binade(largest)), lane_of(REAL_TINY));
    lane factor = lane_reciprocal(unit);
    for (int j = 0; j < a.columns; j++) {
        for (int i = 0; i < a.rows; i++) {
            element scaled = element_scale(entry(a, i, j), factor);
            set_entry(a, i, j, element_select(finite, scaled, element_zero()));
        }
    }
    scaling result = {finite, unit};
    return result;
}

#endif
