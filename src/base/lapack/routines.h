/* The routines of LAPACK and BLAS that the library calls, for one element type.
 *
 * They follow Fortran: matrices are column-major, every argument is a pointer, and the length of
 * each string comes last. Integers have 32 bits. A `void *` points to elements or to real numbers.
 */
#ifndef LANEWISE_BASE_LAPACK_ROUTINES_H
#define LANEWISE_BASE_LAPACK_ROUTINES_H

#include <stddef.h>

typedef const char *letter_in;
typedef const int *int_in;

typedef struct {
    void (*gemm)(letter_in transa, letter_in transb, int_in m, int_in n, int_in k,
                 const void *alpha, const void *a, int_in lda, const void *b, int_in ldb,
                 const void *beta, void *c, int_in ldc, size_t, size_t);
    void (*axpy)(int_in n, const void *alpha, const void *x, int_in incx, void *y, int_in incy);
    void (*gemv)(letter_in trans, int_in m, int_in n, const void *alpha, const void *a, int_in lda,
                 const void *x, int_in incx, const void *beta, void *y, int_in incy, size_t);
    void (*getrf)(int_in m, int_in n, void *a, int_in lda, int *pivots, int *info);
    void (*potrf)(letter_in uplo, int_in n, void *a, int_in lda, int *info, size_t);
    void (*geqrf)(int_in m, int_in n, void *a, int_in lda, void *tau, void *work, int_in lwork,
                  int *info);
    void (*ungqr)(int_in m, int_in n, int_in k, void *a, int_in lda, const void *tau, void *work,
                  int_in lwork, int *info);
    void (*gehrd)(int_in n, int_in ilo, int_in ihi, void *a, int_in lda, void *tau, void *work,
                  int_in lwork, int *info);
    void (*unghr)(int_in n, int_in ilo, int_in ihi, void *a, int_in lda, const void *tau,
                  void *work, int_in lwork, int *info);

    /* The rest take different arguments for real and for complex elements. */
    union {
        void (*syevd)(letter_in jobz, letter_in uplo, int_in n, void *a, int_in lda, void *w,
                      void *work, int_in lwork, int *iwork, int_in liwork, int *info, size_t,
                      size_t);
        void (*heevd)(letter_in jobz, letter_in uplo, int_in n, void *a, int_in lda, void *w,
                      void *work, int_in lwork, void *rwork, int_in lrwork, int *iwork,
                      int_in liwork, int *info, size_t, size_t);
    };
    union {
        void (*real_gesdd)(letter_in jobz, int_in m, int_in n, void *a, int_in lda, void *s,
                           void *u, int_in ldu, void *vt, int_in ldvt, void *work, int_in lwork,
                           int *iwork, int *info, size_t);
        void (*gesdd)(letter_in jobz, int_in m, int_in n, void *a, int_in lda, void *s, void *u,
                      int_in ldu, void *vt, int_in ldvt, void *work, int_in lwork, void *rwork,
                      int *iwork, int *info, size_t);
    };
    union {
        void (*real_geevx)(letter_in balance, letter_in jobvl, letter_in jobvr, letter_in sense,
                           int_in n, void *a, int_in lda, void *wr, void *wi, void *vl, int_in ldvl,
                           void *vr, int_in ldvr, int *ilo, int *ihi, void *scale, void *norm,
                           void *rconde, void *rcondv, void *work, int_in lwork, int *iwork,
                           int *info, size_t, size_t, size_t, size_t);
        void (*geevx)(letter_in balance, letter_in jobvl, letter_in jobvr, letter_in sense,
                      int_in n, void *a, int_in lda, void *w, void *vl, int_in ldvl, void *vr,
                      int_in ldvr, int *ilo, int *ihi, void *scale, void *norm, void *rconde,
                      void *rcondv, void *work, int_in lwork, void *rwork, int *info, size_t,
                      size_t, size_t, size_t);
    };
    union {
        void (*real_hseqr)(letter_in job, letter_in compz, int_in n, int_in ilo, int_in ihi,
                           void *h, int_in ldh, void *wr, void *wi, void *z, int_in ldz, void *work,
                           int_in lwork, int *info, size_t, size_t);
        void (*hseqr)(letter_in job, letter_in compz, int_in n, int_in ilo, int_in ihi, void *h,
                      int_in ldh, void *w, void *z, int_in ldz, void *work, int_in lwork, int *info,
                      size_t, size_t);
    };
} lapack_routines;

#endif
