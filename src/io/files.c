#include "lanewise/files.h"

#include "io/contents.h"

void lw_save(lw_scope *s, const char *path, int count, const char *const *names,
             lw_array *const *arrays) {
    if (count < 0 || (count > 0 && !arrays))
        scope_fail(s, LW_ERROR_VALUE, "save: no list of %d arrays was given", count);
    if (!scope_ok(s)) return;
    size_t mark = lw_scope_mark(s);
    named_array *named = scope_allocate(s, count, sizeof *named);
    for (int i = 0; named && arrays && i < count; i++)
        named[i] = (named_array){names ? names[i] : NULL, arrays[i]};
    contents_save(s, path, &(file_contents){count, .arrays = named});
    lw_scope_rewind(s, mark, NULL, 0);
}

lw_named_arrays lw_load(lw_scope *s, const char *path) {
    if (!scope_ok(s)) return (lw_named_arrays){0};
    input *source = input_open(s, path);
    catalog c = catalog_read(s, source);
    const char **names = scope_allocate(s, c.count, sizeof *names);
    lw_array **arrays = scope_allocate(s, c.count, sizeof(lw_array *));
    for (int i = 0; names && arrays && i < c.count; i++) {
        names[i] = c.arrays[i].name;
        arrays[i] = catalog_load(s, &c, &c.arrays[i]);
    }
    input_close(source); /* the scope may go on to load more files than a process can hold open */
    if (!blame_file(s, "load", path)) return (lw_named_arrays){0};
    return (lw_named_arrays){c.count, names, arrays};
}

static phrase list_names(const catalog *c) {
    phrase names = {0};
    for (int i = 0; i < c->count; i++)
        phrase_append(&names, "%s\"%s\"", i > 0 ? ", " : ": ", c->arrays[i].name);
    return names;
}

lw_array *lw_load_array(lw_scope *s, const char *path, const char *name) {
    if (!scope_ok(s)) return poison;
    size_t mark = lw_scope_mark(s);
    catalog c = catalog_read(s, input_open(s, path));
    const stored_array *stored = name ? catalog_find(&c, name) : c.count == 1 ? c.arrays : NULL;
    if (!stored && name)
        scope_fail(s, LW_ERROR_VALUE, "\"%.100s\" is not among its %d arrays%s", name, c.count,
                   list_names(&c).chars);
    else if (!stored)
        scope_fail(s, LW_ERROR_VALUE, "it holds %d arrays, and not one%s", c.count,
                   list_names(&c).chars);
    lw_array *x = catalog_load(s, &c, stored);
    lw_scope_rewind(s, mark, &x, scope_ok(s));
    return blame_file(s, "load", path) ? x : poison;
}
