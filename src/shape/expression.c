#include "shape/expression.h"

#include <string.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/scope.h"

enum { PAGE_LENGTH = 1 << 12, MAX_DEPTH = 200, FIRST_SLOT_COUNT = 64 };

/* Pages never move, so readers need no lock. The open-addressed index holds numbers plus one. */
static const expression **pages[MAX_SYMBOLIC_DIMS / PAGE_LENGTH];
static atomic_int expression_count;
static int32_t *slots;
static size_t slot_count;

static const expression *numbered(int64_t number) {
    return pages[number / PAGE_LENGTH][number % PAGE_LENGTH];
}

const expression *expression_of(lw_dim d) {
    if (!dim_is_symbolic(d)) return NULL;
    int64_t number = d - FIRST_SYMBOLIC_DIM;
    return number < atomic_load(&expression_count) ? numbered(number) : NULL;
}

static uint64_t hash_words(expression_kind kind, int64_t count, const int64_t *words) {
    uint64_t hash = kind;
    for (int64_t i = 0; i < count; i++) {
        hash = (hash ^ (uint64_t)words[i]) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
    }
    return hash;
}

/* The slot that holds this expression, or the empty one where it belongs. */
static int32_t *find_slot(uint64_t hash, expression_kind kind, int64_t count,
                          const int64_t *words) {
    for (size_t i = hash;; i++) {
        int32_t *slot = &slots[i & (slot_count - 1)];
        if (*slot == 0) return slot;
        const expression *e = numbered(*slot - 1);
        if (e->hash == hash && e->kind == kind && e->word_count == count &&
            memcmp(e->words, words, (size_t)count * sizeof *words) == 0)
            return slot;
    }
}

/* Makes room for one more expression, keeping the index at most half full. */
static bool reserve_one(lw_scope *s) {
    int count = atomic_load(&expression_count);
    if (count == MAX_SYMBOLIC_DIMS) scope_fail(s, LW_ERROR_MEMORY, "too many symbolic sizes");
    if (scope_ok(s) && !pages[count / PAGE_LENGTH])
        pages[count / PAGE_LENGTH] = memory_allocate(s, PAGE_LENGTH * sizeof(expression *));
    if (2 * (size_t)count < slot_count) return scope_ok(s);

    size_t grown_count = slot_count ? 2 * slot_count : FIRST_SLOT_COUNT;
    int32_t *grown = memory_allocate(s, (int64_t)(grown_count * sizeof *grown));
    if (!grown) return false;
    memory_free(slots);
    slots = memset(grown, 0, grown_count * sizeof *grown);
    slot_count = grown_count;
    for (int i = 0; i < count; i++) {
        const expression *e = numbered(i);
        *find_slot(e->hash, e->kind, e->word_count, e->words) = i + 1;
    }
    return true;
}

static int depth_above(lw_scope *s, expression_kind kind, int64_t count, const int64_t *words) {
    int depth = 0;
    for (int64_t i = 0; i < count && kind != EXPRESSION_SYMBOL; i++) {
        const expression *operand = expression_of(words[i]);
        if (operand && operand->depth >= depth) depth = operand->depth + 1;
    }
    if (depth > MAX_DEPTH)
        scope_fail(s, LW_ERROR_VALUE, "a symbolic size is nested more than %d deep", MAX_DEPTH);
    return depth;
}

static uint64_t fingerprint_of(const expression *e) {
    if (e->kind != EXPRESSION_SUM) return e->hash | 1;
    uint64_t total = 0;
    for (int64_t i = 1; i < e->word_count; i += 2)
        total += dim_fingerprint(e->words[i]) * (uint64_t)e->words[i + 1];
    return total;
}

/* Returns the new expression's number plus one, or 0. */
static int32_t append(lw_scope *s, uint64_t hash, expression_kind kind, int64_t count,
                      const int64_t *words) {
    int depth = depth_above(s, kind, count, words);
    expression *e = memory_allocate(s, (int64_t)(sizeof *e + (size_t)count * sizeof *words));
    if (!e) return 0;
    *e = (expression){.kind = kind, .depth = depth, .hash = hash, .word_count = count};
    memcpy(e->words, words, (size_t)count * sizeof *words);
    e->range = expression_range(e);
    e->fingerprint = fingerprint_of(e);
    int number = atomic_load(&expression_count);
    pages[number / PAGE_LENGTH][number % PAGE_LENGTH] = e;
    atomic_store(&expression_count, number + 1);
    return number + 1;
}

lw_dim expression_intern(lw_scope *s, expression_kind kind, int64_t word_count,
                         const int64_t *words) {
    uint64_t hash = hash_words(kind, word_count, words);
    lw_dim result = 0;
    lock_acquire(LOCK_DIMENSIONS);
    if (reserve_one(s)) {
        int32_t *slot = find_slot(hash, kind, word_count, words);
        if (*slot == 0) *slot = append(s, hash, kind, word_count, words);
        if (*slot != 0) result = FIRST_SYMBOLIC_DIM + *slot - 1;
    }
    lock_release(LOCK_DIMENSIONS);
    return result;
}
