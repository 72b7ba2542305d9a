/* Triangular solves, in which all but a few rows' work is a product. In OpenBLAS that takes half
 * the time of its own trsm.
 *
 * The unknowns are kept transposed, as `xt`. So each of their rows is adjacent, as in an argument.
 */
#ifndef LANEWISE_KERNELS_LAPACK_SUBSTITUTE_H
#define LANEWISE_KERNELS_LAPACK_SUBSTITUTE_H

#include "kernels/lapack/panel.h"
#include "kernels/linalg/elimination.h"
#include "kernels/linalg/system_variants.h"

/* Both this text and getrf multiply by the reciprocal of a pivot, which may overflow or lose digits
 * at the ends of the range. Such a matrix is handed back. */
enum { HANDED_BACK = -1 };

enum { WORTH_A_CALL = 640 };

/* A status, or HANDED_BACK. */
static inline int judge_diagonal(matrix a) {
    int verdict = STATUS_OK;
    for (int k = 0; k < a.rows && k < a.columns; k++) {
        lane size = element_size(entry(a, k, k));
        bool is_safe = size == 0 || (size >= 2 * REAL_TINY && size <= 0.25f / REAL_TINY);
        if (!is_safe || !element_is_finite(entry(a, k, k))) return HANDED_BACK;
        if (size == 0) verdict = STATUS_SINGULAR;
    }
    return verdict;
}

static inline lane report_verdict(argument status, int verdict) {
    return report(status, true, verdict == STATUS_OK, verdict, STATUS_OK);
}

/* y <- y - a x, given the transposes of x and y. `a` is part of a panel, or of a transposed one. */
static inline void subtract_product(matrix yt, matrix a, matrix xt) {
    static const real one[2] = {1, 0}, minus_one[2] = {-1, 0};
    bool is_plain = a.row_stride == ELEMENT_PARTS;
    matrix stored = is_plain ? a : transposed(a);
    if (yt.rows == 1)
        LAPACK(gemv, is_plain ? "N" : "T", &stored.rows, &stored.columns, minus_one, PANEL(stored),
               PANEL(xt), one, PANEL(yt), 1);
    else
        LAPACK(gemm, "N", is_plain ? "T" : "N", &yt.rows, &yt.columns, &xt.columns, minus_one,
               PANEL(xt), PANEL(stored), one, PANEL(yt), 1, 1);
}

/* subtract_multiple. This build's vectors are short, and hold a complex number poorly. */
static inline void subtract_long_multiple(vector y, element factor, vector x) {
    element negated = element_scale(factor, -1);
    if (y.length * sizeof(element) * ELEMENT_PARTS < WORTH_A_CALL)
        subtract_multiple(y, factor, x);
    else
        LAPACK(axpy, &y.length, &negated, x.data, &(int){1}, y.data, &(int){1});
}

typedef struct {
    matrix a;
    bool is_lower, has_unit_diagonal;
} triangle;

/* The first row of steps `begin` to `end`, since an upper triangle is solved from the bottom. */
static inline int top_row(triangle t, int begin, int end) {
    return t.is_lower ? begin : t.a.rows - end;
}

static inline void substitute_few_rows(triangle t, matrix xt, int begin, int end) {
    for (int step = begin; step < end; step++) {
        int i = top_row(t, step, step + 1);
        for (int earlier = begin; earlier < step; earlier++) {
            int k = top_row(t, earlier, earlier + 1);
            subtract_long_multiple(column(xt, i), entry(t.a, i, k), column(xt, k));
        }
        if (!t.has_unit_diagonal)
            multiply(column(xt, i), element_quotient(element_one(), entry(t.a, i, i)));
    }
}

/* x <- t^-1 x. This is the recursion by halves, as a loop: when a number of rows is done whose
 * lowest bit is `span`, the last `span` of them are eliminated from the next `span`. */
static inline void substitute_in_blocks(triangle t, matrix xt, stop_signal *stop) {
    int n = t.a.rows, few = xt.rows < 8 ? 16 : 4;
    for (int done = few; done < n + few && !should_stop(stop); done += few) {
        substitute_few_rows(t, xt, done - few, done < n ? done : n);
        if (done >= n) return;
        int span = done & -done, end = done + span < n ? done + span : n;
        int known = top_row(t, done - span, done), next = top_row(t, done, end);
        subtract_product(block(xt, 0, next, xt.rows, end - done),
                         block(t.a, next, known, end - done, span),
                         block(xt, 0, known, xt.rows, span));
    }
}

/* Copies what a triangular solve reads of each row into a column. Returns whether it is finite. */
static inline bool load_transposed_triangle(matrix to, element_argument from, triangle t) {
    int n = to.rows, unread = t.has_unit_diagonal;
    bool finite = true;
    for (int i = 0; i < n; i++) {
        int first = t.is_lower ? 0 : i + unread, end = t.is_lower ? i + 1 - unread : n;
        set_entry(to, i, i, element_one());
        for (int j = first; j < end; j++) set_entry(to, j, i, read_element(from, i * n + j));
        finite &= is_finite_run(tail(head(column(to, i), end), first));
    }
    return finite;
}

static inline size_t large_substitute_scratch_size(lane_problem problem) {
    return panel_size(problem.m, problem.m) + panel_size(problem.n, problem.m);
}

static inline bool large_substitute(lane_problem problem, argument_list *io, workspace *work) {
    matrix at = take_panel(work, problem.m, problem.m), xt = take_panel(work, problem.n, problem.m);
    triangle t = {transposed(at), problem.triangle == TRIANGLE_LOWER,
                  problem.variant == SUBSTITUTE_UNIT_TRIANGLE};
    bool finite = load_transposed_triangle(at, next_element_argument(io), t);
    int verdict = finite ? judge_diagonal(at) : STATUS_NOT_FINITE;
    if (verdict == HANDED_BACK) return false;
    load_matrix(transposed(xt), next_element_argument(io), &work->stop);
    if (verdict == STATUS_OK) substitute_in_blocks(t, xt, &work->stop);
    lane seal = report_verdict(next_argument(io), verdict);
    store_matrix(next_element_argument(io), transposed(xt), seal, &work->stop);
    return true;
}

#endif
