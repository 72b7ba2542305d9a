/* Moving matrices between row-major arguments and scratch, and reporting on them. */
#ifndef LANEWISE_KERNELS_LINALG_TRANSFER_H
#define LANEWISE_KERNELS_LINALG_TRANSFER_H

#include "kernels/lane_problem.h"
#include "kernels/lanes/element.h"

static inline void load_matrix(matrix to, element_argument from, stop_signal *stop) {
    for (int i = 0; i < to.rows && !should_stop_at(i, stop); i++)
        for (int j = 0; j < to.columns; j++)
            set_entry(to, i, j, read_element(from, i * to.columns + j));
}

static inline lane status_where(lane_mask m, int status, lane otherwise) {
    return lane_select(m, lane_of_int(status), otherwise);
}

/* Writes the status of each problem, and returns the seal that is added to each of its results: NaN
 * if it failed, and else +0, which clears the sign of a zero. One that is finite but not `solved`
 * has the status `cause`. Any other NaN about must have the bits of the seal. */
static inline lane report(argument status, lane_mask finite, lane_mask solved, int cause,
                          lane otherwise) {
    lane failure = status_where(finite, cause, lane_of_int(STATUS_NOT_FINITE));
    lane_mask succeeded = mask_and(finite, solved);
    write_real(status, 0, lane_select(succeeded, otherwise, failure));
    return lane_select(succeeded, lane_zero(), lane_of(NAN));
}

/* Stores unit * from. The seal comes last, since that product may underflow to -0. */
static inline void store_values(argument to, vector from, lane unit, lane seal) {
    for (int i = 0; i < from.length; i++)
        write_real(to, i, lane_add(lane_mul(get_real(from, i), unit), seal));
}

static inline void store_matrix(element_argument to, matrix from, lane seal, stop_signal *stop) {
    element both_parts = element_of_complex(complex_of(seal, seal));
    for (int i = 0; i < from.rows && !should_stop_at(i, stop); i++)
        for (int j = 0; j < from.columns; j++)
            write_element(to, i * from.columns + j, element_add(entry(from, i, j), both_parts));
}

/* Stores unit * from, which it leaves in `from` too. */
static inline void store_scaled_matrix(element_argument to, matrix from, lane unit, lane seal,
                                       stop_signal *stop) {
    for (int j = 0; j < from.columns && !should_stop_at(j, stop); j++) scale(column(from, j), unit);
    store_matrix(to, from, seal, stop);
}

#endif
