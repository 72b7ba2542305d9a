#include "io/contents.h"

#include <strings.h>

#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"
#include "io/utf8.h"

bool contents_check(lw_scope *s, const file_contents *contents) {
    size_t mark = lw_scope_mark(s);
    catalog names = {.count = contents->count,
                     .arrays = scope_allocate(s, contents->count, sizeof(stored_array))};
    for (int i = 0; i < contents->count && scope_ok(s); i++) {
        const char *name = names.arrays[i].name = contents->arrays[i].name;
        if (!name || !is_utf8(name))
            scope_fail(s, LW_ERROR_VALUE, "the name of array %d is %s", i,
                       name ? "not UTF-8" : "NULL");
        phrase what = {0};
        phrase_append(&what, "array \"%.100s\"", name ? name : "");
        array_check_concrete(s, what.chars, contents->arrays[i].array);
    }
    catalog_index(s, &names);
    lw_scope_rewind(s, mark, NULL, 0);
    return scope_ok(s);
}

bool format_of_path(const char *path, file_format *format) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    for (*format = FORMAT_NPY; dot && *format <= FORMAT_SAFETENSORS; ++*format)
        if (strcasecmp(dot + 1, format_name(*format)) == 0) return true;
    return false;
}

void contents_write(lw_scope *s, output *out, file_format format, const file_contents *contents) {
    size_t mark = lw_scope_mark(s);
    switch (format) {
    case FORMAT_NPY: npy_write(s, out, contents); break;
    case FORMAT_NPZ: npz_write(s, out, contents); break;
    case FORMAT_SAFETENSORS: safetensors_write(s, out, contents); break;
    }
    lw_scope_rewind(s, mark, NULL, 0);
}

void contents_save(lw_scope *s, const char *path, const file_contents *contents) {
    if (!scope_ok(s)) return;
    file_format format;
    if (format_of_path(path, &format)) {
        output out = output_to_file(s, path);
        contents_write(s, &out, format, contents);
        output_close(s, &out);
    } else {
        scope_fail(s, LW_ERROR_VALUE, "the path must end in .npy, .npz or .safetensors");
    }
    blame_file(s, "save", path);
}
