/* A call takes a time for each entry, which covers its passes over the matrix and its waits for
 * square roots and divisions, and a time for each unit of volume, which covers the rest. The rates
 * of the decompositions were fitted from 8 to 160 rows, on AVX-512 and OpenBLAS. A group is two
 * vectors on every instruction set, and so costs much the same on each. */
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
    [LANE_CHOLESKY]   = {{{  7, 0.2}, { 20, 1.2}, {  7, 0.02}}, {{ 12, 0.55}, { 70, 4.2}, {  14, 0.05}}},
    [LANE_DET]        = {{{  6, 0.4}, { 20, 2.3}, { 14, 0.03}}, {{ 12, 0.8 }, { 60, 6.5}, {  24, 0.08}}},
    [LANE_EIG]        = {{{130, 1.7}, {270, 8.8}, {330, 1.5 }}, {{270, 4.4 }, {430,  26}, {1100, 3.5 }}},
    [LANE_EIGH]       = {{{ 44, 0.6}, {160, 1.3}, { 75, 0.08}}, {{ 72, 0.9 }, {200, 3.8}, { 125, 0.3 }}},
    [LANE_EXPM]       = {{{ 15, 6.5}, { 80,  18}},              {{ 70, 14  }, { 90,  65}}},
    [LANE_HESSENBERG] = {{{  5, 1.1}, { 11,   5}, { 36, 0.17}}, {{ 24, 2   }, { 43,  15}, {  70, 0.7 }}},
    [LANE_LOGM]       = {{{ 40, 3  }, {120,  12}},              {{ 80, 9   }, {240,  40}}},
    [LANE_LU]         = {{{  7, 0.4}, { 30, 2.4}, { 14, 0.03}}, {{ 14, 0.8 }, { 90, 7.5}, {  26, 0.08}}},
    [LANE_MATMUL]     = {{{  1, 0.4}, {  2, 0.4}},              {{  2, 1.4 }, {  4, 1.5}}},
    [LANE_QR]         = {{{  7, 0.3}, { 22, 2.2}, { 26, 0.06}}, {{ 22, 0.85}, { 80,   7}, {  45, 0.25}}},
    [LANE_ROOTS]      = {{{ 82, 0  }, {360,   0}},              {{ 90, 0   }, {360,   0}}},
    [LANE_SCHUR]      = {{{140, 4.7}, {210,  28}, {520, 2.5 }}, {{280, 12  }, {270,  83}, {1600, 7   }}},
    [LANE_SOLVE]      = {{{  5, 0.4}, { 20, 2  }, { 13, 0.03}}, {{ 12, 0.8 }, { 60,   5}, {  24, 0.08}}},
    [LANE_SQRTM]      = {{{  5, 0.2}, { 20, 1  }},              {{ 15, 0.5 }, { 60,   3}}},
    [LANE_SUBSTITUTE] = {{{  4, 0.5}, { 20, 2.8}, {  3, 0.05}}, {{ 10, 1.4 }, { 90,  10}, {   7, 0.2 }}},
    [LANE_SVD]        = {{{ 62, 0.6}, {210, 3.2}, { 95, 0.14}}, {{105, 1.3 }, {240, 9.6}, { 180, 0.4 }}}};

static const rates with_vectors[LANE_KERNEL_COUNT] = {
    [LANE_EIG]        = {{{200, 5.1}, {310,  33}, {600, 3   }}, {{360, 13  }, {300,  90}, {1800, 8   }}},
    [LANE_EIGH]       = {{{ 58, 2.9}, {190,   9}, {165, 0.2 }}, {{110, 3.5 }, {230,  25}, { 290, 0.5 }}},
    [LANE_HESSENBERG] = {{{ 13, 1.4}, { 21, 7.4}, { 58, 0.25}}, {{ 42, 2.8 }, { 83,  23}, { 100, 1   }}},
    [LANE_QR]         = {{{ 13, 0.6}, { 35, 4.4}, { 45, 0.12}}, {{ 38, 1.6 }, {120,  14}, {  78, 0.55}}},
    [LANE_SVD]        = {{{ 67, 3.7}, {250,  20}, {245, 0.4 }}, {{160, 6.4 }, {220,  63}, { 420, 0.9 }}}};
/* clang-format on */

static const double call_nanoseconds[BUILD_COUNT] = {50, 150, 1500};

/* The lane kernels are not blocked, and so they slow down as their arguments outgrow the cache. */
static double cache_slowdown(double bytes) { return fmin(fmax(bytes / (1 << 20), 1), 2); }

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
                                   [BUILD_LAPACK] = is_single_precision ? 0.75 : 1};
    lane_costs costs;
    for (int i = 0; i < BUILD_COUNT; i++) {
        double work = own[i].entry * extent.entry + own[i].volume * extent.volume;
        costs.nanoseconds[i] = call_nanoseconds[i] + factors[i] * work;
    }
    if (!has_lapack_routine(lanes)) costs.nanoseconds[BUILD_LAPACK] = INFINITY;
    return costs;
}
