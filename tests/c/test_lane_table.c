/* What every lane kernel promises, in every type and instruction set: it keeps to the scratch that
 * it asked for, reads none before writing it, and gives each matrix the bits that it gets alone. */
#include <math.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

#include "check.h"
#include "devices/cpu/isa.h"
#include "lane_problems.h"

enum { LARGEST_SIDE = 6, ENTRIES = (LARGEST_SIDE + 1) * LARGEST_SIDE, WIDEST = 64 };
enum { ARGUMENT_BYTES = ENTRIES * WIDEST * sizeof(double), SCRATCH_BYTES = 32 * ARGUMENT_BYTES };

typedef struct {
    alignas(64) char of[LANE_MAX_ARGUMENTS][ARGUMENT_BYTES];
} arguments;

/* The items take turns at being dense, sparse, of wild scales, and spoiled by a NaN. */
static double random_entry(int item) {
    double x = (double)random_between(-1000, 1000) / 500;
    if (item % 4 == 1) return trunc(0.7 * x);
    if (item % 4 == 2) return ldexp(x, (int)random_between(-30, 10));
    return item % 8 == 3 && random_between(0, 20) == 0 ? NAN : x;
}

static void fill(arguments *a, lw_dtype real, int width) {
    for (int k = 0; k < LANE_MAX_ARGUMENTS; k++)
        for (int e = 0; e < ENTRIES * width; e++) {
            double x = random_entry(e % width);
            if (real == LW_FLOAT32)
                ((float *)a->of[k])[e] = (float)x;
            else
                ((double *)a->of[k])[e] = x;
        }
}

/* Runs the kernel on each group of the `count` items. Returns whether it kept to its scratch. */
static bool run_groups(const lane_table *table, lane_kernel_id id, lane_problem problem,
                       arguments *a, int count, size_t real_size, char litter) {
    static alignas(64) char scratch[SCRATCH_BYTES];
    enum { MARGIN = 4096 };
    size_t used = table->kernels[id]->scratch_size(&problem) * real_size * (size_t)table->width;
    if (!CHECK(used + MARGIN <= SCRATCH_BYTES)) return false;
    memset(scratch, litter, used + MARGIN);
    for (int item = 0; item < count; item += table->width) {
        lane_group group = {.pitch = count, .scratch = scratch};
        for (int k = 0; k < LANE_MAX_ARGUMENTS; k++)
            group.arguments[k] = a->of[k] + (size_t)item * real_size;
        table->kernels[id]->run(&problem, &group);
    }
    return scratch[used] == litter && memcmp(scratch + used, scratch + used + 1, MARGIN - 1) == 0;
}

static void check_kernel(const instruction_set *isa, lw_dtype dtype, lane_kernel_id id) {
    static arguments together, alone;
    const lane_table *wide = isa->lanes[dtype], *single = isa->single_lanes[dtype];
    lw_dtype real = dtype_real_part(dtype);
    size_t size = real == LW_FLOAT32 ? sizeof(float) : sizeof(double);
    for (int variant = 0; variant < variant_count(id); variant++)
        for (int n = 1; n <= LARGEST_SIDE; n += n < 3 ? 1 : 3) {
            lane_problem problem = square_problem(id, variant, n);
            fill(&together, real, wide->width);
            alone = together;
            bool ok = CHECK(run_groups(wide, id, problem, &together, wide->width, size, 0x41));
            ok &= CHECK(run_groups(single, id, problem, &alone, wide->width, size, -1));
            ok &= CHECK(memcmp(together.of, alone.of, sizeof alone.of) == 0);
            if (!ok)
                printf("    kernel %d, variant %d, n = %d, in %s on %s\n", id, variant, n,
                       lw_dtype_name(dtype), isa->name);
        }
}

static void every_kernel_keeps_its_lanes_apart(lw_scope *s) {
    (void)s;
    for (int i = 0; isa_available(i); i++)
        for (lw_dtype dtype = LW_FLOAT32; dtype <= LW_COMPLEX128; dtype++)
            for (lane_kernel_id id = 0; id < LANE_KERNEL_COUNT; id++)
                check_kernel(isa_available(i), dtype, id);
}

const test tests[] = {TEST(every_kernel_keeps_its_lanes_apart), {0}};
