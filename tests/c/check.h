/* A small test harness. A test program defines `tests`; each gets a fresh scope, which must still
 * be good when it returns. */
#ifndef LANEWISE_TESTS_CHECK_H
#define LANEWISE_TESTS_CHECK_H

#include "array/array.h"
#include "base/checked.h"
#include "lanewise/lanewise.h"

typedef struct {
    const char *name;
    void (*run)(lw_scope *s);
} test;

/* Ends at a NULL name. */
extern const test tests[];
#define TEST(function)                                                                             \
    { #function, function }

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
/* That the scope has this error, with `text` in its message. Then it clears the error. */
#define CHECK_ERROR(s, status, text) check_error(s, status, text, __FILE__, __LINE__)

bool check(bool condition, const char *text, const char *file, int line);
void check_error(lw_scope *s, lw_status status, const char *text, const char *file, int line);

/* Every allocation passes the harness, which counts them and can refuse one. */
int64_t live_allocations(void);
int64_t peak_allocations(void);        /* since the last call */
void refuse_allocation(int64_t after); /* negative for none */
bool allocation_was_refused(void);
/* Does the work on a fresh scope once for each allocation that it makes, with that one refused.
 * Each time it must succeed or run out of memory, and leak nothing, so whatever the process keeps
 * for good must be there already. Returns how many times it failed. */
int64_t refuse_each_allocation(void (*work)(lw_scope *s, void *context), void *context);

/* The same sequence on every run. */
int64_t random_between(int64_t low, int64_t high);
/* Uniform in (-1, 1). */
lw_array *random_array(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape);

/* The same dtype, shape and bytes. */
bool identical(lw_scope *s, lw_array *a, lw_array *b);
double largest_magnitude(lw_scope *s, lw_array *x);

#endif
