/* Checks the lane vocabulary of one type and instruction set against plain C, in every position of
 * a lane, on every triple of some awkward numbers. Exits with 77 if the CPU lacks the instruction
 * set. */
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <tgmath.h>

#include "kernels/lanes/element_complex.h"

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

static void check_elements(void) {
    element a = complex_of(lane_of(3), lane_of(-4)), b = complex_of(lane_of(2), lane_one());
    CHECK(is_complex(element_fnma(a, b, b), -8, 6));
    CHECK(is_complex(element_add_scaled(a, lane_of(2), b), 8, -7));
    CHECK(is_complex(element_sub_scaled(a, lane_of(2), b), -4, 9));
    CHECK(is_complex(element_div(a, lane_of(2)), 1.5f, -2));
    CHECK(at(element_add_square(a, lane_one()), 0) == 26);
    CHECK(holds_at(element_is_real(element_of(lane_one())), 0) && !holds_at(element_is_real(a), 0));
    CHECK(!holds_at(element_is_finite(complex_of(lane_one(), lane_of(INFINITY))), 0));

    alignas(lane) real scratch[16 * LANE_WIDTH];
    workspace work = {.unused = scratch};
    matrix m = take_matrix(&work, 2, 2, ELEMENT_PARTS);
    set(row(m, 1), 0, a);
    set(row(m, 1), 1, b);
    CHECK(is_complex(get(column(m, 0), 1), 3, -4) && is_complex(get(column(m, 1), 1), 2, 1));
    CHECK(at(real_entry(parts_of(m), 3, 0), 0) == -4);
}

/* Small integers times any power of two are exact, from the least subnormal number up. */
static void check_any_scale(void) {
    static const real pairs[][2] = {{3, 4}, {-4, 3}, {5, 0}, {0, -5}};
    int lowest = ilogb(REAL_TINY * REAL_EPSILON), highest = ilogb(REAL_MAX) - 2;
    for (int power = lowest; power <= highest; power++) {
        int i = (power - lowest) % LANE_WIDTH;
        for (int k = 0; k < 16; k++) {
            const real *x = pairs[k / 4], *y = pairs[k % 4];
            real unit = ldexp((real)1, power);
            complex_lane a = complex_of(placed(x[0] * unit, i, 7), placed(x[1] * unit, i, 1));
            complex_lane b = complex_of(placed(y[0] * unit, i, 2), placed(y[1] * unit, i, 9));
            CHECK_LANE(complex_abs(a), 5 * unit);

            complex_lane q = complex_quotient(a, b);
            CHECK(fabs(at(q.re, i) - (x[0] * y[0] + x[1] * y[1]) / 25) <= 2 * REAL_EPSILON);
            CHECK(fabs(at(q.im, i) - (x[1] * y[0] - x[0] * y[1]) / 25) <= 2 * REAL_EPSILON);
            q = complex_quotient(a, complex_of(lane_zero(), lane_one()));
            CHECK(at(q.re, i) == x[1] * unit && at(q.im, i) == -x[0] * unit);
        }
    }
    complex_lane huge = complex_of(lane_of(REAL_MAX), lane_of(REAL_MAX));
    complex_lane zero = complex_of(lane_zero(), lane_zero());
    CHECK(is_complex(complex_quotient(huge, huge), 1, 0) && isinf(at(complex_abs(huge), 0)));
    CHECK(is_complex(complex_quotient(zero, huge), 0, 0) && at(complex_abs(zero), 0) == 0);
    complex_lane least = complex_of(lane_of(REAL_TINY * REAL_EPSILON), lane_zero());
    CHECK(isinf(at(complex_quotient(huge, least).re, 0)));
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
    check_elements();
    check_any_scale();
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
