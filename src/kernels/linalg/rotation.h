/* Real plane rotations. */
#ifndef LANEWISE_KERNELS_LINALG_ROTATION_H
#define LANEWISE_KERNELS_LINALG_ROTATION_H

#include "kernels/lanes/element.h"

typedef struct {
    lane cosine, sine;
    lane radius;
} rotation;

/* The rotation that takes (x, y) to (radius, 0). It is the identity where both are zero, and where
 * `active` is false; the radius means nothing in the latter case. */
static inline rotation make_rotation(lane_mask active, lane x, lane y) {
    x = lane_select(active, x, lane_one());
    y = lane_keep(active, y);
    lane squares = lane_fma(x, x, lane_square(y));
    lane radius = lane_sqrt(squares), divisor = radius;

    lane_mask faint = lane_less(squares, lane_of(REAL_SMALL));
    if (RARELY(mask_any(faint))) {
        lane lift = lane_select(faint, lane_of(REAL_LARGE), lane_one());
        x = lane_mul(x, lift);
        y = lane_mul(y, lift);
        divisor = lane_sqrt(lane_fma(x, x, lane_square(y)));
        radius = lane_div(divisor, lift);
        x = lane_select(lane_is_zero(divisor), lane_one(), x);
        divisor = lane_select(lane_is_zero(divisor), lane_one(), divisor);
    }
    rotation result = {lane_div(x, divisor), lane_div(y, divisor), radius};
    return result;
}

/* Columns k and k + 1, as (x, y), become (c x + s y, c y - s x). */
static inline void rotate_columns(matrix a, int k, rotation g) {
    vector left = column(a, k), right = column(a, k + 1);
    for (int i = 0; i < a.rows; i++) {
        element x = get(left, i), y = get(right, i);
        set(left, i, element_add_scaled(y, g.sine, element_scale(x, g.cosine)));
        set(right, i, element_sub_scaled(x, g.sine, element_scale(y, g.cosine)));
    }
}

#endif
