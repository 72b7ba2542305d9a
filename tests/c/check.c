#include "check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/block.h"

static int failed_checks;

bool check(bool condition, const char *text, const char *file, int line) {
    if (!condition && failed_checks++ < 50) printf("%s:%d: failed: %s\n", file, line, text);
    return condition;
}

void check_error(lw_scope *s, lw_status status, const char *text, const char *file, int line) {
    if (!check(lw_scope_status(s) == status && strstr(lw_scope_message(s), text), text, file, line))
        printf("    the scope has status %d: %s\n", lw_scope_status(s), lw_scope_message(s));
    lw_scope_clear_error(s);
}

/* Allocations */

static atomic_llong live, peak, until_refusal = -1;
static atomic_bool refused;

static void *allocate(size_t size, void *unused) {
    (void)unused;
    if (atomic_load(&until_refusal) >= 0 && atomic_fetch_sub(&until_refusal, 1) == 0) {
        atomic_store(&refused, true);
        return NULL;
    }
    void *memory = size < (size_t)1 << 36 ? malloc(size) : NULL; /* sanitizers abort on more */
    if (memory && atomic_fetch_add(&live, 1) >= atomic_load(&peak))
        atomic_store(&peak, atomic_load(&live));
    return memory;
}

static void deallocate(void *memory, void *unused) {
    (void)unused;
    atomic_fetch_sub(&live, 1);
    free(memory);
}

int64_t live_allocations(void) { return atomic_load(&live); }
int64_t peak_allocations(void) { return atomic_exchange(&peak, atomic_load(&live)); }
bool allocation_was_refused(void) { return atomic_load(&refused); }

void refuse_allocation(int64_t after) {
    atomic_store(&refused, false);
    atomic_store(&until_refusal, after);
}

int64_t refuse_each_allocation(void (*work)(lw_scope *s, void *context), void *context) {
    block_cache_clear();
    int64_t before = live_allocations(), errors = 0;
    bool was_refused = true;
    for (int64_t turn = 0; was_refused; turn++) {
        refuse_allocation(turn);
        lw_scope *s = lw_scope_new();
        work(s, context);
        lw_status status = lw_scope_status(s);
        lw_scope_free(s);
        was_refused = allocation_was_refused();
        refuse_allocation(-1);
        /* A refused block is asked for again once the cache has been emptied. */
        CHECK(status == LW_OK || (was_refused && status == LW_ERROR_MEMORY));
        errors += status != LW_OK;
        block_cache_clear();
        CHECK(live_allocations() == before);
    }
    return errors;
}

/* Arrays */

int64_t random_between(int64_t low, int64_t high) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return low + (int64_t)((state >> 24) % (uint64_t)(high - low + 1));
}

lw_array *random_array(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    int64_t count = shape_size(s, rank, shape);
    double *numbers = scope_allocate(s, count, sizeof *numbers);
    for (int64_t i = 0; numbers && i < count; i++)
        numbers[i] = (double)random_between(-999999, 999999) / 1e6;
    return lw_astype(s, lw_array_copy_from(s, numbers, LW_FLOAT64, rank, shape), dtype);
}

bool identical(lw_scope *s, lw_array *a, lw_array *b) {
    if (a->dtype != b->dtype || !shape_equal(a->rank, a->shape, b->rank, b->shape)) return false;
    size_t size = (size_t)array_bytes(a);
    char *bytes = scope_allocate(s, 2, size);
    if (!bytes) return false;
    lw_array_copy_to(s, a, bytes, size);
    lw_array_copy_to(s, b, bytes + size, size);
    return scope_ok(s) && memcmp(bytes, bytes + size, size) == 0;
}

double largest_magnitude(lw_scope *s, lw_array *x) {
    double largest = NAN;
    lw_array *found = lw_max(s, lw_abs(s, x), LW_ALL_AXES, NULL, false);
    lw_array_copy_to(s, lw_astype(s, found, LW_FLOAT64), &largest, sizeof largest);
    return largest;
}

int main(void) {
    CHECK(lw_set_allocator(allocate, deallocate, NULL));
    int passed = 0, failed = 0;
    for (const test *each = tests; each->name; each++) {
        lw_scope *s = lw_scope_new();
        each->run(s);
        if (!CHECK(lw_scope_status(s) == LW_OK)) printf("    %s\n", lw_scope_message(s));
        lw_scope_free(s);
        printf("%s %s\n", failed_checks ? "FAILED" : "ok", each->name);
        fflush(stdout);
        ++*(failed_checks ? &failed : &passed);
        failed_checks = 0;
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0;
}
