/* From a square matrix to its Schur form, by whichever iteration suits the element type. */
#ifndef LANEWISE_KERNELS_LINALG_SCHUR_FORM_H
#define LANEWISE_KERNELS_LINALG_SCHUR_FORM_H

#include "kernels/linalg/hessenberg.h"

#if ELEMENT_PARTS == 1
#    include "kernels/linalg/francis.h"
#else
#    include "kernels/linalg/single_shift.h"
#endif

/* The rows of real scratch that reduce_to_schur needs, each as long as those of the matrix. */
enum { SCHUR_ROOM = 4 };

/* Replaces a, which has the working size, by T, and sets z so that a = z T z^H. A real T has blocks
 * of 2 x 2, in no special form. If z has no rows, only the blocks on the diagonal are right.
 * Returns where it converged. */
static inline lane_mask reduce_to_schur(lane_problem problem, matrix a, matrix z, matrix room,
                                        stop_signal *stop) {
    reduce_to_hessenberg(a, z, row(room, 0), stop);
    if (should_stop(stop)) return mask_none();
#if ELEMENT_PARTS == 1
    return iterate_francis(problem, a, z, room, stop);
#else
    return iterate_single_shift(problem, a, z, stop);
#endif
}

/* The two parts of a matrix of elements. The second has no columns if they are real. */
static inline complex_matrix split_matrix(matrix a) {
    complex_matrix parts = {a, block(a, 0, 0, a.rows, ELEMENT_PARTS == 2 ? a.columns : 0)};
    parts.im.data = lanes_past(a.data, ELEMENT_PARTS - 1);
    return parts;
}

#endif
