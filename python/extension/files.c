/* Files of named arrays. Paths and names pass as bytes, and lanewise._files makes the trees. */
#include "binding.h"

#include <errno.h>
#include <string.h>

#include "io/contents.h"
#include "io/json.h"

enum { TREE_VERSION = 1 };

void raise_system_error(const lw_scope *s, const char *path) {
    errno = take_file_errno();
    if (errno != 0 && s->status == LW_ERROR_FILE && !PyErr_Occurred())
        PyErr_SetFromErrnoWithFilename(PyExc_OSError, path);
}

/* Python parses a tree only once it is known to keep within the limits. */
static void check_tree(lw_scope *s, const char *text) {
    size_t mark = lw_scope_mark(s);
    if (text) json_parse_versioned(s, TREE_KEY, text, TREE_VERSION);
    lw_scope_rewind(s, mark, NULL, 0);
}

/* (the path, the names, the arrays, the tree's description or None) */
static PyObject *bind_save_file(lw_scope *s, PyObject *const *args) {
    take_file_errno();
    const char *path = to_bytes(s, args[0]);
    array_list arrays = to_arrays(s, args[2]);
    named_array *named = scope_allocate(s, arrays.count, sizeof *named);
    for (int i = 0; named && i < arrays.count; i++) {
        PyObject *name = PyTuple_GetItem(args[1], i);
        named[i] = (named_array){python_ok(s) ? to_bytes(s, name) : "", arrays.items[i]};
    }
    text_pair tree = {TREE_KEY, args[3] == Py_None ? NULL : to_bytes(s, args[3])};
    check_tree(s, tree.value);
    contents_save(s, path, &(file_contents){arrays.count, tree.value != NULL, named, &tree});
    raise_system_error(s, path);
    return NULL;
}

static PyObject *load_arrays(lw_scope *s, const catalog *c) {
    PyObject *arrays = scope_ok(s) ? PyDict_New() : NULL;
    for (int i = 0; i < c->count && python_ok(s); i++) {
        const char *name = c->arrays[i].name;
        PyObject *array = wrap_array(s, catalog_load(s, c, &c->arrays[i]));
        PyObject *key =
            array ? PyUnicode_DecodeUTF8(name, (Py_ssize_t)strlen(name), "surrogateescape") : NULL;
        if (key) PyDict_SetItem(arrays, key, array);
        Py_XDECREF(key);
        Py_XDECREF(array);
    }
    return arrays;
}

/* Gives the format, a dict of the arrays, and the tree's description or None. */
static PyObject *bind_load_file(lw_scope *s, PyObject *const *args) {
    take_file_errno();
    const char *path = to_bytes(s, args[0]);
    catalog c = catalog_read(s, input_open(s, path));
    const char *tree = catalog_metadata(&c, TREE_KEY);
    check_tree(s, tree);
    PyObject *arrays = load_arrays(s, &c);
    PyObject *all = python_ok(s) ? Py_BuildValue("sOy", format_name(c.format), arrays, tree) : NULL;
    Py_XDECREF(arrays);
    blame_file(s, "load", path);
    raise_system_error(s, path);
    return all;
}

OBJECT_BINDING(save_file, 4)
OBJECT_BINDING(load_file, 1)

PyMethodDef file_functions[] = {METHOD(save_file, NULL), METHOD(load_file, NULL), {0}};
