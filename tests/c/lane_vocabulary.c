/* Checks the lane vocabulary of one type and instruction set against plain C, in every position of
 * a lane, on every triple of some awkward numbers. Exits with 77 if the CPU lacks the instruction
 * set. */
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <tgmath.h>

#include "kernels/lanes/element.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_LANE(got, expected) CHECK(same(at(got, i), expected))
#define CHECK_MASK(got, expected) CHECK(holds_at(got, i) == (bool)(expected))

static const real awkward[] = {0,
                               -0.0f,
                               1,
                               -1,
                               3,
                               -0.75f,
                               1 + REAL_EPSILON,
                               1 - REAL_EPSILON,
                               REAL_TINY,
                               -REAL_TINY / 4,
                               REAL_SMALL,
                               REAL_MAX,
                               -REAL_MAX,
                               INFINITY,
                               -INFINITY,
                               NAN};
enum { AWKWARD_COUNT = sizeof awkward / sizeof *awkward };

static int failures;

static void check(bool condition, const char *text, int line) {
    if (!condition && failures++ < 20) fprintf(stderr, "%s:%d: %s\n", __FILE__, line, text);
}

static bool same(real a, real b) { return (isnan(a) && isnan(b)) || memcmp(&a, &b, sizeof a) == 0; }

static real at(lane a, int i) {
    alignas(lane) real numbers[LANE_WIDTH];
    lane_store(numbers, a);
    return numbers[i];
}

static bool holds_at(lane_mask m, int i) { return at(lane_keep(m, lane_one()), i) == 1; }

/* A lane with `special` in position i, and `others` elsewhere. */
static lane placed(real special, int i, real others) {
    alignas(lane) real numbers[LANE_WIDTH];
    for (int k = 0; k < LANE_WIDTH; k++) numbers[k] = k == i ? special : others;
    return lane_load(numbers);
}

static void check_unary(real x, int i) {
    lane a = placed(x, i, 7);
    CHECK_LANE(lane_of(x), x);
    CHECK_LANE(lane_neg(a), -x);
    CHECK_LANE(lane_abs(a), fabs(x));
    CHECK_LANE(lane_sqrt(a), sqrt(x));
    CHECK_MASK(lane_is_finite(a), isfinite(x));
    if (isfinite(x)) CHECK_LANE(lane_binade(a), isnormal(x) ? ldexp((real)1, ilogb(x)) : 0);
    real unified = at(lane_unify_nan(lane_neg(a)), i), expected = isnan(x) ? NAN : -x;
    CHECK(memcmp(&unified, &expected, sizeof unified) == 0);
    CHECK(mask_any(lane_is_negative(a)) == (x < 0));
}

static void check_binary(real x, real y, int i) {
    lane a = placed(x, i, 7), b = placed(y, i, 5);
    CHECK_LANE(lane_add(a, b), x + y);
    CHECK_LANE(lane_sub(a, b), x - y);
    CHECK_LANE(lane_mul(a, b), x * y);
    CHECK_LANE(lane_div(a, b), x / y);
    CHECK_LANE(lane_times_sign(a, b), y < 0 ? -x : x);
    if (!isunordered(x, y)) {
        CHECK(at(lane_min(a, b), i) == fmin(x, y));
        CHECK(at(lane_max(a, b), i) == fmax(x, y));
    }

    CHECK_MASK(lane_less(a, b), x < y);
    CHECK_MASK(lane_at_most(a, b), x <= y);
    CHECK_MASK(lane_equal(a, b), x == y);
    CHECK_LANE(lane_select(lane_less(a, b), a, b), x < y ? x : y);

    lane_mask p = lane_is_positive(a), q = lane_is_zero(b);
    CHECK_MASK(mask_and(p, q), x > 0 && y == 0);
    CHECK_MASK(mask_or(p, q), x > 0 || y == 0);
    CHECK_MASK(mask_but(p, q), x > 0 && y != 0);
    CHECK_MASK(mask_not(p), !(x > 0));
}

static void check_ternary(real x, real y, real z, int i) {
    lane a = placed(x, i, 7), b = placed(y, i, 5), c = placed(z, i, 2);
    CHECK_LANE(lane_fma(a, b, c), LANE_FMA_IS_FUSED ? fma(x, y, z) : x * y + z);
    CHECK_LANE(lane_fnma(a, b, c), LANE_FMA_IS_FUSED ? fma(-x, y, z) : z - x * y);
}

static bool is_complex(complex_lane z, real re, real im) {
    return at(z.re, 0) == re && at(z.im, 0) == im;
}

static void check_complex(void) {
    complex_lane a = complex_of(lane_of(3), lane_of(-4)), b = complex_of(lane_one(), lane_one());
    CHECK(is_complex(complex_mul(a, b), 7, -1));
    CHECK(is_complex(complex_fma(a, b, complex_conj(a)), 10, 3));
    CHECK(is_complex(complex_reciprocal(b), 0.5f, -0.5f));
    CHECK(at(complex_square(a), 0) == 25 && at(complex_size(a), 0) == 4);
}

static void check_views(void) {
    alignas(lane) real scratch[32 * LANE_WIDTH];
    workspace work = {.unused = scratch};
    matrix a = take_matrix(&work, 4, 3, 1);
    CHECK(work.unused == scratch + matrix_size(4, 3) * LANE_WIDTH);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.columns; j++) set_real_entry(a, i, j, lane_of_int(10 * i + j));

    matrix part = transposed(corner(a, 1, 1));
    CHECK(part.rows == 2 && part.columns == 3);
    CHECK(at(real_entry(part, 1, 2), LANE_WIDTH - 1) == 32);
    CHECK(at(get_real(tail(row(a, 2), 1), 0), 0) == 21);
    CHECK(at(get_real(reversed(head(column(a, 1), 3)), 2), 0) == 1);
}

static __attribute__((noinline)) int run_checks(void) {
    for (int i = 0; i < LANE_WIDTH; i++) {
        for (const real *x = awkward; x < awkward + AWKWARD_COUNT; x++) {
            check_unary(*x, i);
            for (const real *y = awkward; y < awkward + AWKWARD_COUNT; y++) {
                check_binary(*x, *y, i);
                for (int k = 0; k < AWKWARD_COUNT; k++) check_ternary(*x, *y, awkward[k], i);
            }
        }
    }
    CHECK(!mask_any(mask_none()) && !mask_any(mask_not(mask_all())));
    check_complex();
    check_views();
    return failures != 0;
}

int main(void) {
#if defined(ISA_AVX2)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 77;
#elif defined(ISA_AVX512)
    if (!__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512vl"))
        return 77;
#endif
    return run_checks();
}
