/* The Schur decomposition: triangular for complex matrices, and block triangular for real ones. */
#ifndef LANEWISE_KERNELS_LINALG_SCHUR_H
#define LANEWISE_KERNELS_LINALG_SCHUR_H

#include "kernels/linalg/balance.h"
#include "kernels/linalg/phase.h"
#include "kernels/linalg/schur_form.h"
#include "kernels/spectral_variants.h"

#if ELEMENT_PARTS == 1
#    include "kernels/linalg/standard_blocks.h"
#else
#    include "kernels/linalg/left_eigenvectors.h"
#endif

/* Gives each column of z its phase, and t the similarity that goes with that. */
static inline void fix_schur_phases(matrix t, matrix z, stop_signal *stop) {
    for (int j = 0; j < t.columns && !should_stop_at(j, stop); j++) {
        element phase = element_of_complex(fix_phase(split(column(z, j))));
        element diagonal = entry(t, j, j);
        multiply(head(column(t, j), j + 1 < t.rows ? j + 2 : j), phase);
        multiply(tail(row(t, j), j > 0 ? j - 1 : 0), element_conj(phase));
        set_entry(t, j, j, diagonal);
    }
}

/* Takes a Schur form of the prepared matrix, which was not balanced, and writes the outputs. */
static inline void finish_schur(argument_list *outputs, preparation p, lane_mask converged,
                                matrix t, matrix z, stop_signal *stop) {
#if ELEMENT_PARTS == 1
    for (int k = 0; k + 1 < t.rows && !should_stop_at(k, stop); k++) standardize_block(t, z, k);
#endif
    undo_isolation(p.origin, split_matrix(z).re, split_matrix(z).im, stop);
    fix_schur_phases(t, z, stop);
    lane seal = report(next_argument(outputs), p.finite, converged, STATUS_NO_CONVERGENCE,
                       lane_of_int(STATUS_OK));
    store_scaled_matrix(next_element_argument(outputs), t, p.unit, seal, stop);
    store_matrix(next_element_argument(outputs), z, seal, stop);
}

static inline size_t schur_scratch_size(lane_problem problem) {
    int n = problem.n;
    size_t size =
        2 * matrix_size(n, n) * ELEMENT_PARTS + matrix_size(SCHUR_ROOM, n) + 2 * (size_t)n;
#if ELEMENT_PARTS == 2
    if (problem.variant != SCHUR_FACTORS) size += resolvent_scratch_size(n);
#endif
    return size;
}

/* a[n][n] -> status, t[n][n], z[n][n]
 * The other variants are for complex matrices. They balance if asked to, and their arguments after
 * a[n][n] are those of shifted_systems and of eigenbasis. */
static inline void schur(lane_problem problem, argument_list *io, workspace *work) {
    int n = problem.n;
    stop_signal *stop = &work->stop;
    element_argument input = next_element_argument(io);
    bool gives_factors = ELEMENT_PARTS == 1 || problem.variant == SCHUR_FACTORS;
#if ELEMENT_PARTS == 2
    bool solves = problem.variant == SCHUR_RESOLVENT;
    if (!gives_factors && !(solves ? begin_shifted_systems(shifted_systems_of(*io), n, stop)
                                   : begin_left_eigenvectors(eigenbasis_of(*io), n, stop)))
        return;
#endif
    matrix t = take_matrix(work, n, n, ELEMENT_PARTS), z = take_matrix(work, n, n, ELEMENT_PARTS);
    matrix room = take_matrix(work, SCHUR_ROOM, n, 1);
    load_matrix(t, input, stop);
    if (should_stop(stop)) return;
    preparation prepared = prepare_eigenproblem(t, !gives_factors && problem.balance, work);
    lane_mask converged = reduce_to_schur(problem, t, z, room, stop);
    if (should_stop(stop)) return;
    if (gives_factors) {
        finish_schur(io, prepared, converged, t, z, stop);
        return;
    }
#if ELEMENT_PARTS == 2
    resolvent r = make_resolvent(t, z, prepared, converged, work);
    if (should_stop(stop)) return;
    if (solves)
        solve_shifted_systems(shifted_systems_of(*io), r, stop);
    else
        refine_left_eigenvectors(eigenbasis_of(*io), r, stop);
#endif
}

#endif
