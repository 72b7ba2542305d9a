/* Left eigenvectors, scaled so that each has the product 1 with its right one. They are the rows of
 * V^-1, but those are only accurate to eps |V^-1|, and one defective eigenvalue spoils them all.
 * A step of inverse iteration is accurate to eps |row|^2 max |w| / gap, where the gap is the
 * distance to the next eigenvalue. Each row comes from whichever promises more. */
#ifndef LANEWISE_KERNELS_LINALG_LEFT_EIGENVECTORS_H
#define LANEWISE_KERNELS_LINALG_LEFT_EIGENVECTORS_H

#include "kernels/linalg/resolvent.h"

/* Inverse iteration is not tried unless it may gain this factor. */
#define WORTHWHILE_GAIN 100

/* w[n], v[n][n], inverse[n][n] -> left[n][n]. The inverse is not finite where there is none. A row
 * that can be had in neither way is zero. */
typedef struct {
    element_argument w, v, inverse, left;
} eigenbasis;

static inline eigenbasis eigenbasis_of(argument_list io) {
    eigenbasis b;
    b.w = next_element_argument(&io);
    b.v = next_element_argument(&io);
    b.inverse = next_element_argument(&io);
    b.left = next_element_argument(&io);
    return b;
}

/* The size of the largest entry of the inverse, which is REAL_MAX if there is none. */
static inline lane inverse_size(eigenbasis b, int n) {
    lane largest = lane_zero();
    lane_mask finite = mask_all();
    for (int e = 0; e < n * n; e++) {
        finite = mask_and(finite, element_is_finite(read_element(b.inverse, e)));
        largest = lane_max(largest, element_size(read_element(b.inverse, e)));
    }
    return lane_select(finite, largest, lane_of(REAL_MAX));
}

/* gap / max |w| for eigenvalue j, but 0 if it is tied or NaN. */
static inline lane separation(eigenbasis b, int n, int j) {
    element own = read_element(b.w, j);
    lane gap = lane_of(REAL_MAX), largest = element_size(own);
    for (int i = 0; i < n; i++) {
        if (i == j) continue;
        gap = lane_min(gap, element_size(element_sub(read_element(b.w, i), own)));
        largest = lane_max(largest, element_size(read_element(b.w, i)));
    }
    lane ratio = lane_div(lane_min(gap, largest), largest);
    lane_mask is_simple = lane_less(lane_of(8 * REAL_EPSILON * (real)n), ratio);
    return lane_keep(mask_and(element_is_finite(own), is_simple), ratio);
}

/* Takes every row from the inverse, and returns whether any is worth refining. */
static inline bool begin_left_eigenvectors(eigenbasis b, int n, stop_signal *stop) {
    lane size = inverse_size(b, n);
    lane_mask exists = lane_less(size, lane_of(REAL_MAX)), wanted = mask_none();
    bool any_large = mask_any(lane_less(lane_of(WORTHWHILE_GAIN), size));
    for (int j = 0; j < n && !should_stop_at(j, stop); j++) {
        for (int e = j * n; e < (j + 1) * n; e++)
            write_element(b.left, e,
                          element_select(exists, read_element(b.inverse, e), element_zero()));
        if (!any_large) continue;
        lane bound = lane_mul(size, separation(b, n, j));
        wanted = mask_or(wanted, lane_less(lane_of(WORTHWHILE_GAIN), bound));
    }
    return mask_any(wanted);
}

/* The iteration starts from conj(v), which cannot lack the wanted part. */
static inline void refine_left_eigenvectors(eigenbasis b, resolvent r, stop_signal *stop) {
    int n = r.t.rows;
    lane size = inverse_size(b, n);
    for (int j = 0; j < n && !should_stop(stop); j++) {
        lane bound = lane_mul(size, separation(b, n, j));
        lane_mask better = mask_and(r.exists, lane_less(lane_of(WORTHWHILE_GAIN), bound));
        if (!mask_any(better)) continue;
        for (int i = 0; i < n; i++) set(r.x, i, element_conj(read_element(b.v, i * n + j)));
        resolve(transposed_resolvent(r), read_element(b.w, j));

        element product = element_zero();
        for (int i = 0; i < n; i++)
            product = element_fma(get(r.x, i), read_element(b.v, i * n + j), product);
        multiply(r.x, element_quotient(element_one(), product));
        for (int i = 0; i < n; i++) {
            lane_mask small = lane_less(element_square(get(r.x, i)), bound);
            better = mask_and(better, mask_and(element_is_finite(get(r.x, i)), small));
        }
        for (int i = 0; i < n; i++) {
            element refined = element_add(get(r.x, i), element_zero());
            write_element(b.left, j * n + i,
                          element_select(better, refined, read_element(b.left, j * n + i)));
        }
    }
}

#endif
