#include "devices/gpu/libraries/routines.h"

#include <string.h>

#include "base/lapack/deputy.h"

/* The libraries bring their own workspaces, so most of LAPACK's parameters go unused. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)

static const solver *current(void) { return (const solver *)lapack_deputy(); }

static int finish(const solver *by, int info, void *values, int real_count) {
    lw_scope_rewind(by->scope, 0, NULL, 0);
    if (scope_ok(by->scope)) return info;
    memset(values, 0, (size_t)real_count * (size_t)dtype_size(dtype_real_part(by->dtype)));
    return 0;
}

static void geevx(letter_in balance, letter_in jobvl, letter_in jobvr, letter_in sense, int_in n,
                  void *a, int_in lda, void *w, void *vl, int_in ldvl, void *vr, int_in ldvr,
                  int *ilo, int *ihi, void *scale, void *norm, void *rconde, void *rcondv,
                  void *work, int_in lwork, void *rwork, int *info, size_t l1, size_t l2, size_t l3,
                  size_t l4) {
    const solver *by = current();
    panel matrix = {a, *n, *n, *lda}, vectors = {vr, *n, *jobvr == 'V' ? *n : 0, *ldvr};
    *info = (by->id == LIBRARY_MAGMA ? magma_eig : cusolver_eig)(by, matrix, w, vectors);
    *info = finish(by, *info, w, 2 * *n);
}

/* The caller has `wi` straight after `wr`. */
static void real_geevx(letter_in balance, letter_in jobvl, letter_in jobvr, letter_in sense,
                       int_in n, void *a, int_in lda, void *wr, void *wi, void *vl, int_in ldvl,
                       void *vr, int_in ldvr, int *ilo, int *ihi, void *scale, void *norm,
                       void *rconde, void *rcondv, void *work, int_in lwork, int *iwork, int *info,
                       size_t l1, size_t l2, size_t l3, size_t l4) {
    geevx(balance, jobvl, jobvr, sense, n, a, lda, wr, vl, ldvl, vr, ldvr, ilo, ihi, scale, norm,
          rconde, rcondv, work, lwork, NULL, info, l1, l2, l3, l4);
}

static void syevd(letter_in jobz, letter_in uplo, int_in n, void *a, int_in lda, void *w,
                  void *work, int_in lwork, int *iwork, int_in liwork, int *info, size_t l1,
                  size_t l2) {
    const solver *by = current();
    *info = finish(by, cusolver_eigh(by, (panel){a, *n, *n, *lda}, w, *jobz == 'V'), w, *n);
}

static void heevd(letter_in jobz, letter_in uplo, int_in n, void *a, int_in lda, void *w,
                  void *work, int_in lwork, void *rwork, int_in lrwork, int *iwork, int_in liwork,
                  int *info, size_t l1, size_t l2) {
    syevd(jobz, uplo, n, a, lda, w, work, lwork, iwork, liwork, info, l1, l2);
}

/* The matrix is never wide. */
static void real_gesdd(letter_in jobz, int_in m, int_in n, void *a, int_in lda, void *s, void *u,
                       int_in ldu, void *vt, int_in ldvt, void *work, int_in lwork, int *iwork,
                       int *info, size_t l1) {
    const solver *by = current();
    int count = *jobz == 'N' ? 0 : *n;
    panel left = {u, *m, *jobz == 'A' ? *m : count, *ldu}, right = {vt, *n, count, *ldvt};
    *info = finish(by, cusolver_svd(by, (panel){a, *m, *n, *lda}, s, left, right), s, *n);
}

static void gesdd(letter_in jobz, int_in m, int_in n, void *a, int_in lda, void *s, void *u,
                  int_in ldu, void *vt, int_in ldvt, void *work, int_in lwork, void *rwork,
                  int *iwork, int *info, size_t l1) {
    real_gesdd(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info, l1);
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)

lapack_routines solver_routines(lw_dtype dtype) {
    if (dtype_is(dtype, KIND_COMPLEX))
        return (lapack_routines){.geevx = geevx, .heevd = heevd, .gesdd = gesdd};
    return (lapack_routines){.real_geevx = real_geevx, .syevd = syevd, .real_gesdd = real_gesdd};
}
