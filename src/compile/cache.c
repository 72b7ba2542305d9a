/* Two threads that miss at once both trace. Nobody waits for a user's function under the lock. */
#include <string.h>

#include "base/lock.h"
#include "compile/program.h"

static bool suits(const program *p, array_list inputs) {
    if (p->traced->input_count != inputs.count + 1) return false;
    for (int i = 0; i < inputs.count; i++) {
        const value *wanted = p->traced->inputs[i + 1];
        const lw_array *x = inputs.items[i];
        if (x->dtype != wanted->dtype || x->device != wanted->device ||
            x->is_literal != p->is_weak[i] ||
            !shape_equal(x->rank, x->shape, wanted->rank, wanted->shape))
            return false;
    }
    return true;
}

/* Overwrites the program at `index` with those before it. */
static void put_first(program_cache *cache, int index, program *p) {
    memmove(cache->programs + 1, cache->programs, (size_t)index * sizeof(program *));
    cache->programs[0] = p;
}

program *cache_find(lw_scope *s, program_cache *cache, const array_list *inputs) {
    if (!scope_ok(s)) return NULL;
    program *found = NULL;
    lock_acquire(LOCK_JIT);
    for (int i = 0; i < cache->count && !found; i++) {
        if (inputs && !suits(cache->programs[i], *inputs)) continue;
        found = cache->programs[i];
        lw_retain(found);
        put_first(cache, i, found);
    }
    lock_release(LOCK_JIT);
    return found && scope_adopt(s, &found->header) ? found : NULL;
}

void cache_add(program_cache *cache, program *p) {
    if (!p || !p->compiled) return;
    lw_retain(p);
    lock_acquire(LOCK_JIT);
    program *evicted = cache->count == CACHED_PROGRAMS ? cache->programs[--cache->count] : NULL;
    put_first(cache, cache->count++, p);
    lock_release(LOCK_JIT);
    lw_release(evicted);
}

void cache_destroy(program_cache *cache) {
    for (int i = 0; i < cache->count; i++) lw_release(cache->programs[i]);
}
