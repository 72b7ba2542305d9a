/* Work over many processes: collectives and shared tables. */
#include "binding.h"

#include "dist/job.h"
#include "dist/split_vmap.h"
#include "transforms.h"
#include "transport.h"

static PyObject *bind_dist_init(lw_scope *s, PyObject *const *args) {
    join_job(s, args[0], to_axis(s, args[1]), to_axis(s, args[2]));
    return NULL;
}

static PyObject *bind_dist_finish(lw_scope *s, PyObject *const *args) {
    (void)args;
    lw_dist_finish(s);
    return NULL;
}

static PyObject *bind_dist_launched_size(lw_scope *s, PyObject *const *args) {
    (void)s, (void)args;
    return PyLong_FromLong(launched_size());
}

static PyObject *bind_dist_rank(lw_scope *s, PyObject *const *args) {
    (void)args;
    return PyLong_FromLong(lw_dist_rank(s));
}

static PyObject *bind_dist_size(lw_scope *s, PyObject *const *args) {
    (void)args;
    return PyLong_FromLong(lw_dist_size(s));
}

static PyObject *bind_dist_barrier(lw_scope *s, PyObject *const *args) {
    (void)args;
    lw_dist_barrier(s);
    return NULL;
}

static lw_array *bind_dist_all_reduce(lw_scope *s, PyObject *const *args) {
    return lw_dist_all_reduce(s, to_array(s, args[0]), (lw_dist_reduction)to_axis(s, args[1]));
}

static lw_array *bind_dist_all_gather(lw_scope *s, PyObject *const *args) {
    return lw_dist_all_gather(s, to_array(s, args[0]), to_axis(s, args[1]));
}

static lw_array *bind_dist_broadcast(lw_scope *s, PyObject *const *args) {
    return lw_dist_broadcast(s, to_array(s, args[0]), to_axis(s, args[1]));
}

static PyObject *bind_dist_average_gradients(lw_scope *s, PyObject *const *args) {
    array_list gradients = to_arrays(s, args[0]);
    lw_dist_average_gradients(s, gradients.count, gradients.items, to_array(s, args[1]),
                              gradients.items);
    return wrap_list(s, gradients);
}

static PyObject *bind_dist_average_rows(lw_scope *s, PyObject *const *args) {
    lw_array *pair[] = {to_array(s, args[0]), to_array(s, args[1])};
    lw_dist_average_rows(s, pair, pair + 1, to_array(s, args[2]));
    return wrap_arrays(s, 2, pair);
}

static PyObject *bind_dist_vmap(lw_scope *s, PyObject *const *args) {
    return call_mapped(s, args, split_vmap_end);
}

/* Tables */

static const char table_name[] = "lanewise.shared_table";

static PyObject *bind_shared_table_new(lw_scope *s, PyObject *const *args) {
    return wrap_handle(s, lw_shared_table_new(s, to_array(s, args[0])), table_name);
}

static lw_array *bind_shared_table_read(lw_scope *s, PyObject *const *args) {
    return lw_shared_table_read(s, to_handle(s, args[0], table_name),
                                to_optional_array(s, args[1]));
}

static PyObject *bind_shared_table_add(lw_scope *s, PyObject *const *args) {
    lw_shared_table_add(s, to_handle(s, args[0], table_name), to_array(s, args[1]),
                        to_array(s, args[2]));
    return NULL;
}

OBJECT_BINDING(dist_init, 3)
OBJECT_BINDING(dist_finish, 0)
OBJECT_BINDING(dist_launched_size, 0)
OBJECT_BINDING(dist_rank, 0)
OBJECT_BINDING(dist_size, 0)
OBJECT_BINDING(dist_barrier, 0)
ARRAY_BINDING(dist_all_reduce, 2)
ARRAY_BINDING(dist_all_gather, 2)
ARRAY_BINDING(dist_broadcast, 2)
OBJECT_BINDING(dist_average_gradients, 2)
OBJECT_BINDING(dist_average_rows, 3)
OBJECT_BINDING(dist_vmap, 6)
OBJECT_BINDING(shared_table_new, 1)
ARRAY_BINDING(shared_table_read, 2)
OBJECT_BINDING(shared_table_add, 3)

PyMethodDef dist_functions[] = {
    METHOD(dist_init, NULL),          METHOD(dist_finish, NULL),
    METHOD(dist_launched_size, NULL), METHOD(dist_rank, NULL),
    METHOD(dist_size, NULL),          METHOD(dist_barrier, NULL),
    METHOD(dist_all_reduce, NULL),    METHOD(dist_all_gather, NULL),
    METHOD(dist_broadcast, NULL),     METHOD(dist_average_gradients, NULL),
    METHOD(dist_average_rows, NULL),  METHOD(dist_vmap, NULL),
    METHOD(shared_table_new, NULL),   METHOD(shared_table_read, NULL),
    METHOD(shared_table_add, NULL),   {0}};
