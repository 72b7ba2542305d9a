/* Lists of arrays. The items belong to a scope or to the caller, and some lists hold NULL for a
 * zero. After an error, every function here gives the empty list. */
#ifndef LANEWISE_ARRAY_LIST_H
#define LANEWISE_ARRAY_LIST_H

#include "array/array.h"

typedef struct {
    int count;
    lw_array **items;
} array_list;

static const array_list empty_list = {0, NULL};

/* A list of the arrays named, for as long as the enclosing block. */
#define LIST_OF(...)                                                                               \
    ((array_list){sizeof((lw_array *[]){__VA_ARGS__}) / sizeof(lw_array *),                        \
                  (lw_array *[]){__VA_ARGS__}})

static inline array_list list_view(int count, lw_array *const *items) {
    return (array_list){count, (lw_array **)items};
}

/* The first `count` items, and the rest. Both stop at the end of the list. */
static inline array_list list_head(array_list list, int count) {
    return (array_list){count < list.count ? count : list.count, list.items};
}
static inline array_list list_tail(array_list list, int count) {
    return count < list.count ? (array_list){list.count - count, list.items + count} : empty_list;
}

static inline lw_array *first_of(array_list list) {
    return list.count > 0 ? list.items[0] : poison;
}

/* All NULL. */
array_list list_new(lw_scope *s, int64_t count);
array_list list_join(lw_scope *s, array_list a, array_list b);
static inline array_list list_copy(lw_scope *s, array_list list) {
    return list_join(s, list, empty_list);
}
/* Arrays of the same dtypes and shapes, without contents. */
array_list list_shells(lw_scope *s, array_list like);

/* The marked items, and the inverse: a list of `count` with those where the marks are. */
array_list list_pick(lw_scope *s, array_list list, const bool *marks);
array_list list_place(lw_scope *s, array_list picked, int count, const bool *marks);
/* Which items are not NULL. */
bool *list_marks(lw_scope *s, array_list list);

/* Copies the items to `destination`, if the scope is good. */
void list_store(lw_scope *s, array_list list, lw_array **destination);

#endif
