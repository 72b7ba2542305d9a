#include "array/list.h"

array_list list_new(lw_scope *s, int64_t count) {
    if (count > INT32_MAX) scope_fail(s, LW_ERROR_VALUE, "there are too many arrays for one call");
    lw_array **items = scope_allocate(s, count, sizeof(lw_array *));
    return items ? (array_list){(int)count, items} : empty_list;
}

array_list list_join(lw_scope *s, array_list a, array_list b) {
    array_list joined = list_new(s, (int64_t)a.count + b.count);
    for (int i = 0; i < joined.count; i++)
        joined.items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
    return joined;
}

array_list list_shells(lw_scope *s, array_list like) {
    array_list shells = list_new(s, like.count);
    for (int i = 0; i < shells.count; i++) shells.items[i] = array_like(s, like.items[i]);
    return scope_ok(s) ? shells : empty_list;
}

array_list list_pick(lw_scope *s, array_list list, const bool *marks) {
    array_list picked = list_new(s, list.count);
    int count = 0;
    for (int i = 0; i < picked.count; i++)
        if (marks[i]) picked.items[count++] = list.items[i];
    return list_head(picked, count);
}

array_list list_place(lw_scope *s, array_list picked, int count, const bool *marks) {
    array_list placed = list_new(s, count);
    for (int i = 0, next = 0; i < placed.count; i++)
        if (marks[i]) placed.items[i] = picked.items[next++];
    return placed;
}

bool *list_marks(lw_scope *s, array_list list) {
    bool *marks = scope_allocate(s, list.count, sizeof *marks);
    for (int i = 0; marks && i < list.count; i++) marks[i] = list.items[i] != NULL;
    return marks;
}

void list_store(lw_scope *s, array_list list, lw_array **destination) {
    for (int i = 0; i < list.count && scope_ok(s); i++) destination[i] = list.items[i];
}
