#include "decompositions.h"

#include "lanewise/linear_systems.h"
#include "lanewise/matrix_functions.h"

#define ONE_FACTOR(name)                                                                           \
    static factors name(lw_scope *s, problem p) {                                                  \
        return (factors){{lw_##name(s, p.a, p.options)}};                                          \
    }

ONE_FACTOR(eigvals)
ONE_FACTOR(svdvals)
ONE_FACTOR(inv)
ONE_FACTOR(det)
ONE_FACTOR(expm)
ONE_FACTOR(logm)
ONE_FACTOR(sqrtm)
ONE_FACTOR(roots)

static factors eig(lw_scope *s, problem p) {
    lw_eig_result r = lw_eig(s, p.a, p.options);
    return (factors){{r.eigenvalues, r.eigenvectors}};
}

static factors eigh(lw_scope *s, problem p) {
    if (p.is_varied) p.options->triangle = LW_LOWER_TRIANGLE;
    lw_eig_result r = lw_eigh(s, p.a, p.options);
    return (factors){{r.eigenvalues, r.eigenvectors}};
}

static factors eigvalsh(lw_scope *s, problem p) {
    if (p.is_varied) p.options->triangle = LW_LOWER_TRIANGLE;
    return (factors){{lw_eigvalsh(s, p.a, p.options)}};
}

static factors svd(lw_scope *s, problem p) {
    lw_svd_result r = lw_svd(s, p.a, !p.is_varied, p.options);
    return (factors){{r.u, r.s, r.vh}};
}

static factors qr(lw_scope *s, problem p) {
    lw_qr_result r = lw_qr(s, p.a, p.is_varied ? LW_QR_COMPLETE : LW_QR_REDUCED, p.options);
    return (factors){{r.q, r.r}};
}

static factors lu(lw_scope *s, problem p) {
    lw_lu_result r = lw_lu(s, p.a, p.options);
    return (factors){{r.p, r.l, r.u}};
}

static factors lu_factor(lw_scope *s, problem p) {
    lw_lu_factors r = lw_lu_factor(s, p.a, p.options);
    return (factors){{r.lu, r.pivots}};
}

static factors cholesky(lw_scope *s, problem p) {
    return (factors){{lw_cholesky(s, p.a, p.is_varied, p.options)}};
}

static factors hessenberg(lw_scope *s, problem p) {
    lw_similarity r = lw_hessenberg(s, p.a, true, p.options);
    return (factors){{r.form, r.basis}};
}

static factors schur(lw_scope *s, problem p) {
    lw_similarity r = lw_schur(s, p.a, p.is_varied, p.options);
    return (factors){{r.form, r.basis}};
}

static factors polar(lw_scope *s, problem p) {
    lw_polar_result r = lw_polar(s, p.a, p.is_varied, p.options);
    return (factors){{r.u, r.p}};
}

static factors slogdet(lw_scope *s, problem p) {
    lw_slogdet_result r = lw_slogdet(s, p.a, p.options);
    return (factors){{r.sign, r.logabsdet}};
}

static factors pinv(lw_scope *s, problem p) {
    return (factors){{lw_pinv(s, p.a, NULL, p.options)}};
}

static factors matrix_rank(lw_scope *s, problem p) {
    return (factors){{lw_matrix_rank(s, p.a, NULL, p.options)}};
}

const decomposition decompositions[] = {
    {"eig", eig, {"eigenvalues", "eigenvectors"}, NULL, 8},
    {"eigvals", eigvals, {"eigenvalues"}, NULL, 8},
    {"eigh", eigh, {"eigenvalues", "eigenvectors"}, "--lower", 8},
    {"eigvalsh", eigvalsh, {"eigenvalues"}, "--lower", 8},
    {"svd", svd, {"U", "S", "Vh"}, "--reduced", 12},
    {"svdvals", svdvals, {"S"}, NULL, 8},
    {"qr", qr, {"Q", "R"}, "--complete", 8},
    {"lu", lu, {"P", "L", "U"}, NULL, 16},
    {"lu_factor", lu_factor, {"lu", "pivots"}, NULL, 8},
    {"cholesky", cholesky, {"factor"}, "--upper", 8},
    {"hessenberg", hessenberg, {"H", "Q"}, NULL, 8},
    {"schur", schur, {"T", "Z"}, "--complex", 8},
    {"polar", polar, {"U", "P"}, "--left", 16},
    {"inv", inv, {"inv"}, NULL, 8},
    {"pinv", pinv, {"pinv"}, NULL, 20},
    {"det", det, {"det"}, NULL, 8},
    {"slogdet", slogdet, {"sign", "logabsdet"}, NULL, 8},
    {"matrix_rank", matrix_rank, {"rank"}, NULL, 12},
    {"expm", expm, {"expm"}, NULL, 16},
    {"logm", logm, {"logm"}, NULL, 128},
    {"sqrtm", sqrtm, {"sqrtm"}, NULL, 128},
    {"roots", roots, {"roots"}, NULL, 8, .takes_polynomials = true},
    {0}};
