/* The largest or smallest of some adjacent numbers, with the running values in registers. */

static inline __attribute__((always_inline)) scalar extreme_by(scalar (*choose)(scalar, scalar),
                                                               const scalar *x, int64_t count) {
    enum { RUNNING = 4 * VECTOR_BYTES / sizeof(scalar) };
    scalar running[RUNNING], best = x[0];
    int64_t done = 0;
    for (int i = 0; i < RUNNING; i++) running[i] = best;
    for (; done + RUNNING <= count; done += RUNNING)
        for (int i = 0; i < RUNNING; i++) running[i] = choose(running[i], x[done + i]);
    for (int i = 0; i < RUNNING; i++) best = choose(best, running[i]);
    for (; done < count; done++) best = choose(best, x[done]);
    return best;
}

static bool extreme(void *result, const void *x, int64_t count, bool largest) {
    scalar best =
        largest ? extreme_by(scalar_maximum, x, count) : extreme_by(scalar_minimum, x, count);
    *(scalar *)result = best;
#ifdef IS_INTEGER
    return true;
#else
    return best < 0 || best > 0; /* neither zero nor NaN */
#endif
}
