#include "io/program/constants.h"

#include "array/foreign.h"
#include "array/frozen.h"
#include "compile/sameness.h"
#include "graph/host.h"

typedef struct alias {
    const lw_array *array;
    const char *name;
    bool is_used;
    struct alias *next;
} alias;

/* The result is a new handle, so that two weights that share an array can be told apart. */
static lw_array *steady_copy(lw_scope *s, lw_array *x) {
    if (!array_check_concrete(s, "export", x)) return poison;
    x = on_host(s, x);
    bool can_share = array_is_row_major(x) && !buffer_may_change(x->owner);
    return array_frozen(s, can_share ? x : array_snapshot(s, x));
}

program_array *keep_array(lw_scope *s, lw_program *p, const char *name, lw_array *x) {
    x = steady_copy(s, x);
    return program_add_array(s, p, name, x, array_checksum(s, x));
}

static alias *alias_new(lw_scope *s, const lw_array *x, const char *name) {
    alias *made = scope_allocate(s, 1, sizeof *made);
    if (made) *made = (alias){x, name};
    return made;
}

static uint64_t handle_hash(const lw_array *x) { return hash_word(0, (uintptr_t)x); }

static bool has_handle(const void *item, const void *x) {
    return ((const alias *)item)->array == x;
}

static bool has_contents(const void *item, const void *x) {
    return constants_match(((const alias *)item)->array, x);
}

void expect_given(lw_scope *s, constant_names *names, const program_array *weight) {
    alias *made = alias_new(s, weight->array, weight->name);
    if (made) hash_table_add(s, &names->by_handle, handle_hash(weight->array), made);
}

void expect_captured(lw_scope *s, constant_names *names, const program_array *weight) {
    alias *made = alias_new(s, weight->array, weight->name);
    if (!made) return;
    made->next = names->expected;
    names->expected = made;
}

static bool has_same_elements(lw_scope *s, const lw_array *kept, lw_array *x) {
    if (kept->dtype != x->dtype || !shape_equal(kept->rank, kept->shape, x->rank, x->shape))
        return false;
    size_t mark = lw_scope_mark(s), size = (size_t)array_bytes(x);
    x = on_host(s, x);
    if (!array_is_row_major(x)) x = array_snapshot(s, x);
    bool same = scope_ok(s) && (size == 0 || memcmp(kept->data, x->data, size) == 0);
    lw_scope_rewind(s, mark, NULL, 0);
    return same;
}

static const char *name_at_first_sight(lw_scope *s, constant_names *names, lw_array *x) {
    const char *name = NULL;
    for (alias *each = names->expected; each; each = each->next) {
        if (!has_same_elements(s, each->array, x)) continue;
        each->is_used = true;
        name = each->name;
    }
    if (name) return name;
    phrase fresh = {0};
    phrase_append(&fresh, CONSTANT_PREFIX "%d", names->unnamed_count++);
    const program_array *added = keep_array(s, names->program, fresh.chars, x);
    return added ? added->name : "";
}

const char *name_of_constant(lw_scope *s, constant_names *names, lw_array *x) {
    if (x->value)
        scope_fail(s, LW_ERROR_TYPE,
                   "the function closes over a traced array of shape %s, which has no values to "
                   "save; pass it as an argument",
                   array_shape_phrase(x).chars);
    if (!scope_ok(s)) return "";
    alias *known = hash_table_find(&names->by_handle, handle_hash(x), has_handle, x);
    if (!known) known = hash_table_find(&names->by_contents, constant_hash(x), has_contents, x);
    if (known) return known->name;
    known = alias_new(s, x, name_at_first_sight(s, names, x));
    if (known) hash_table_add(s, &names->by_contents, constant_hash(x), known);
    return known ? known->name : "";
}

void constant_names_end(lw_scope *s, constant_names *names) {
    for (const alias *each = names->expected; each; each = each->next)
        if (!each->is_used)
            scope_fail(s, LW_ERROR_VALUE,
                       "the function does not use \"%s\", a %s array of shape %s that it was said "
                       "to close over; a slice or a transpose that NumPy made is another array",
                       each->name, lw_dtype_name(each->array->dtype),
                       array_shape_phrase(each->array).chars);
    hash_table_destroy(&names->by_handle);
    hash_table_destroy(&names->by_contents);
}
