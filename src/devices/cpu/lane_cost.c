/* A call takes a time for each entry, which covers its passes over the matrix and its waits for
 * square roots and divisions, and a time for each unit of volume, which covers the rest. The rates
 * of the decompositions were fitted from 8 to 128 rows, on one Zen 5 core with OpenBLAS, and the
 * others are estimates. A group is two vectors on every instruction set, and so costs much the same
 * on each. */
#include "devices/cpu/lane_cost.h"

#include <math.h>

#include "kernels/linalg/system_variants.h"

typedef struct {
    double entry, volume;
} rate;

/* In nanoseconds and double precision: for real and for complex matrices, and for each of those at
 * width 1, for a group, and by LAPACK. */
typedef rate rates[2][BUILD_COUNT];

/* clang-format off */
static const rates without_vectors[LANE_KERNEL_COUNT] = {
    [LANE_CHOLESKY]   = {{{ 1.9,  0.05}, {   5,   0.3}, { 1.9, 0.007}},
                         {{   3,  0.14}, {  18,   1.1}, { 4.2,  0.02}}},
    [LANE_DET]        = {{{ 2.7,   0.1}, { 8.4,  0.58}, { 3.5, 0.008}},
                         {{   5,  0.22}, {  20,   1.6}, { 7.2, 0.021}}},
    [LANE_EIG]        = {{{  40,   0.9}, {  88,     3}, { 120,   0.9}},
                         {{  91,     3}, { 160,   7.6}, { 350,     2}}},
    [LANE_EIGH]       = {{{  28,  0.15}, {  43,  0.33}, {  29,  0.02}},
                         {{  33,  0.35}, {  59,  0.96}, {  42,  0.16}}},
    [LANE_EXPM]       = {{{   6,   2.6}, {  32,   7.2}},
                         {{  28,   5.6}, {  36,    26}}},
    [LANE_HESSENBERG] = {{{ 2.4,  0.45}, { 3.7,   1.5}, {  10, 0.068}},
                         {{   6,     1}, {  15,   4.1}, {  18,  0.38}}},
    [LANE_LOGM]       = {{{  16,   1.2}, {  48,   4.8}},
                         {{  32,   3.6}, {  96,    16}}},
    [LANE_LU]         = {{{ 5.2,  0.16}, {  15,   0.6}, { 3.5, 0.008}},
                         {{ 5.8,  0.24}, {  32,   1.9}, { 7.9, 0.024}}},
    [LANE_MATMUL]     = {{{ 0.4,  0.16}, { 0.8,  0.16}},
                         {{ 0.8,  0.56}, { 1.6,   0.6}}},
    [LANE_QR]         = {{{ 3.3,  0.18}, {   9,  0.59}, { 7.1, 0.033}},
                         {{   7,  0.43}, {  24,   1.9}, {  14, 0.095}}},
    [LANE_ROOTS]      = {{{  33,     0}, { 140,     0}},
                         {{  36,     0}, { 140,     0}}},
    [LANE_SCHUR]      = {{{  38,   2.3}, { 120,     7}, { 130,     2}},
                         {{  72,     8}, { 200,    21}, { 400,   5.7}}},
    [LANE_SOLVE]      = {{{   3,   0.1}, { 6.9,   0.5}, { 2.2, 0.005}},
                         {{ 5.7,  0.24}, {  21,   1.3}, { 8.7,  0.02}}},
    [LANE_SQRTM]      = {{{   2,  0.08}, {   8,   0.4}},
                         {{   6,   0.2}, {  24,   1.2}}},
    [LANE_SUBSTITUTE] = {{{   1,  0.28}, {   5,   0.7}, {0.75, 0.013}},
                         {{ 5.2,   0.4}, {  23,   2.5}, { 3.8,  0.05}}},
    [LANE_SVD]        = {{{  38,  0.32}, {  53,     1}, {  37, 0.035}},
                         {{  45,  0.79}, {  62,     3}, {  55,  0.19}}}};

static const rates with_vectors[LANE_KERNEL_COUNT] = {
    [LANE_EIG]        = {{{  53,   2.8}, { 140,   9.6}, { 150,   2.5}},
                         {{  90,   8.1}, { 150,    23}, { 450,   6.4}}},
    [LANE_EIGH]       = {{{  25,  0.88}, {  55,   2.6}, {  64,  0.05}},
                         {{  28,     2}, {  80,   6.4}, { 110,  0.13}}},
    [LANE_HESSENBERG] = {{{ 3.5,  0.63}, {   8,     2}, {  15,   0.1}},
                         {{  11,   1.3}, {  25,   5.8}, {  25,  0.47}}},
    [LANE_QR]         = {{{ 4.2,  0.36}, {  13,   1.1}, {  11, 0.067}},
                         {{ 9.5,  0.81}, {  31,   3.6}, {  20,  0.22}}},
    [LANE_SVD]        = {{{  35,   1.5}, {  65,   5.2}, {  96,   0.1}},
                         {{  40,   3.7}, {  58,    16}, { 140,  0.43}}}};
/* clang-format on */

static const double call_nanoseconds[BUILD_COUNT] = {20, 60, 900};

/* The lane kernels are not blocked, and so they slow down with the part of their arguments that a
 * core's own cache cannot hold, and again past its share of the last one. */
static double cache_slowdown(double bytes) {
    double spilled = 1 - 1 / fmax(bytes / (1 << 20), 1);
    return (1 + 0.4 * spilled) * fmin(fmax(bytes / (8 << 20), 1), 4);
}

static const rate *rates_for(const region_step *lanes) {
    int is_complex = dtype_is(lanes->element, KIND_COMPLEX);
    const rate *more = with_vectors[lanes->kernel][is_complex];
    if (lanes->problem->with_vectors && more->entry > 0) return more;
    return without_vectors[lanes->kernel][is_complex];
}

/* The entries and the volume, which for a decomposition of a square matrix are n^2 and n^3. */
static rate extent_of(const region_step *lanes) {
    const lane_problem *p = lanes->problem;
    double m = p->m, n = p->n, shorter = fmin(m, n), longer = fmax(m, n);
    switch (lanes->kernel) {
    case LANE_MATMUL: return (rate){m * n, m * n * p->depth};
    case LANE_SOLVE: return (rate){m * (m + n), m * m * (m + 3 * n)};
    case LANE_SUBSTITUTE:
        return (rate){m * (m / 2 + n), p->variant >= SUBSTITUTE_EXCHANGE ? 0 : m * m * n};
    case LANE_DET: return (rate){n * n, n * n * n * (p->variant == DET_COFACTORS ? 4 : 1)};
    default: break;
    }
    bool has_long_basis =
        p->with_vectors && p->full_matrices && (lanes->kernel == LANE_SVD || m > n);
    double entries = longer * (has_long_basis ? longer : shorter);
    return (rate){entries, entries * shorter};
}

/* The other variants of these kernels are no decompositions. */
static bool has_lapack_routine(const region_step *lanes) {
    switch (lanes->kernel) {
    case LANE_HESSENBERG:
    case LANE_SCHUR: return lanes->problem->variant == 0;
    case LANE_SUBSTITUTE: return lanes->problem->variant < SUBSTITUTE_EXCHANGE;
    default: return rates_for(lanes)[BUILD_LAPACK].entry > 0;
    }
}

lane_costs estimate_lane_costs(const region_step *lanes, int64_t item_bytes, int width) {
    const rate *own = rates_for(lanes);
    rate extent = extent_of(lanes);
    bool is_single_precision = dtype_real_part(lanes->element) == LW_FLOAT32;
    double factors[BUILD_COUNT] = {[BUILD_SINGLE] = cache_slowdown((double)item_bytes),
                                   [BUILD_WIDE] = cache_slowdown((double)item_bytes * width),
                                   [BUILD_LAPACK] = is_single_precision ? 0.85 : 1};
    lane_costs costs;
    for (int i = 0; i < BUILD_COUNT; i++) {
        double work = own[i].entry * extent.entry + own[i].volume * extent.volume;
        costs.nanoseconds[i] = call_nanoseconds[i] + factors[i] * work;
    }
    if (!has_lapack_routine(lanes)) costs.nanoseconds[BUILD_LAPACK] = INFINITY;
    return costs;
}
