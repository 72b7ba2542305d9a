/* Loops in which each result builds on an earlier one. The order of operations is that of the
 * elements, so the bits do not depend on the instruction set. */

#ifdef TYPE_BOOL8
#    define scalar_add scalar_or
#    define scalar_multiply scalar_and
#endif

/* A lone column keeps its running value in a register. */
static inline __attribute__((always_inline)) void scan(const scan_run *run,
                                                       scalar (*combine)(scalar, scalar)) {
    scalar *result = run->result;
    const scalar *x = run->x;
    int64_t rows = run->rows, width = run->width, pitch = run->pitch;
    if (pitch == 1) {
        scalar running = result[-1];
        for (int64_t i = 0; i < rows; i++) result[i] = running = combine(running, x[i]);
        return;
    }
    for (; rows > 0; rows--, result += pitch, x += pitch)
        FOR_EACH(i, width) result[i] = combine(result[i - pitch], x[i]);
}

static void running_sum(const scan_run *run) { scan(run, scalar_add); }
static void running_product(const scan_run *run) { scan(run, scalar_multiply); }

static void recurrence(const scan_run *run) {
    scalar *result = run->result;
    const scalar *x = run->x, *factors = run->factors;
    int64_t width = run->width, pitch = run->pitch;
    for (int64_t rows = run->rows; rows > 0; rows--, result += pitch, x += pitch, factors += pitch)
        FOR_EACH(i, width) {
            result[i] = scalar_add(scalar_multiply(factors[i], result[i - pitch]), x[i]);
        }
}

static void add_at(char *table, const int64_t *offsets, const void *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (offsets[i] == NO_OFFSET) continue;
        scalar *element = (scalar *)(table + offsets[i]);
        *element = scalar_add(*element, ((const scalar *)values)[i]);
    }
}
