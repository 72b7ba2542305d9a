/* From the entries of a catalog to arrays. */
#include "array/foreign.h"
#include "base/checked.h"
#include "io/bytes.h"
#include "io/catalog.h"
#include "io/stream.h"

static void set_strides(const stored_array *stored, const int64_t *shape, int64_t *strides) {
    int64_t stride = dtype_size(stored->dtype);
    for (int i = 0; i < stored->rank; i++) {
        int axis = stored->is_column_major ? i : stored->rank - 1 - i;
        strides[axis] = stride;
        stride *= larger(shape[axis], 1);
    }
}

/* Room for elements in the order of the file. */
static lw_array *allocate(lw_scope *s, const stored_array *stored, const int64_t *shape) {
    lw_array *x = host_array(s, stored->dtype, stored->rank, shape);
    if (!scope_ok(s)) return poison;
    set_strides(stored, shape, x->strides);
    return x;
}

/* Makes elements that have been read fit for kernels, and drops all else since the mark. */
static lw_array *finish(lw_scope *s, size_t mark, const stored_array *stored, lw_array *x) {
    if (scope_ok(s) && stored->is_byte_swapped)
        x = array_import(s, "load",
                         &(foreign_memory){x->data, x->dtype, x->rank, x->shape, x->strides, true});
    int64_t bools = scope_ok(s) && x->dtype == LW_BOOL ? array_size(x) : 0;
    for (char *each = x->data, *end = each + bools; each < end; each++) *each = (char)(*each != 0);
    lw_scope_rewind(s, mark, &x, scope_ok(s));
    return scope_ok(s) ? x : poison;
}

lw_array *catalog_load(lw_scope *s, const catalog *c, const stored_array *stored) {
    if (!scope_ok(s)) return poison;
    size_t mark = lw_scope_mark(s);
    lw_array *x = allocate(s, stored, stored->shape);
    stream bytes = stream_open(s, c->source, stored->member);
    begin_transfer(s, stored->size);
    stream_skip(s, &bytes, stored->offset);
    stream_read(s, &bytes, "the data", stored->size, x->data);
    end_transfer(s, stored->size);
    stream_verify(s, &bytes);
    return finish(s, mark, stored, x);
}

/* Mapping */

static bool are_bools(const uint8_t *bytes, int64_t count) {
    uint8_t bits = 0;
    for (int64_t i = 0; i < count; i++) bits |= bytes[i];
    return bits <= 1;
}

lw_array *catalog_map(lw_scope *s, const catalog *c, const stored_array *stored) {
    const lw_array *file = input_map(s, c->source);
    if (!scope_ok(s)) return poison;
    char *data = file->data + stored->offset;
    if ((uintptr_t)data % (size_t)dtype_size(dtype_real_part(stored->dtype)) != 0 ||
        (stored->dtype == LW_BOOL && !are_bools((uint8_t *)data, stored->size)))
        return catalog_load(s, c, stored);
    lw_array *x = array_new(s, stored->dtype, stored->rank, stored->shape);
    if (!scope_ok(s)) return poison;
    x->owner = object_retain(file->owner);
    x->data = data;
    array_set_row_major(x);
    return x;
}

/* Boxes */

/* Runs that lie closer than a page are cheaper to pick from a window than to read one by one. */
enum { CLOSE_BYTES = 4096, WINDOW_BYTES = 16 * CLOSE_BYTES };

static void read_runs(lw_scope *s, const input *source, int64_t base, const layout *l, int width,
                      char *destination) {
    bool is_adjacent = l->axes[0].stride == width;
    int64_t run = is_adjacent ? l->axes[0].size : 1, run_bytes = run * width;
    bool are_close = l->rank > is_adjacent && l->axes[is_adjacent].stride <= CLOSE_BYTES;
    char *window = are_close ? scope_allocate(s, WINDOW_BYTES, 1) : NULL;
    int64_t window_start = 0, window_end = 0;
    cursor at;
    cursor_seek(&at, l, 0);
    for (int64_t left = layout_size(l); left > 0 && scope_ok(s); left -= run) {
        int64_t offset = base + at.offset;
        if (window && offset + run_bytes > window_end) {
            window_start = offset;
            window_end = smaller(offset + WINDOW_BYTES, source->size);
            input_read(s, source, "the data", offset, window_end - offset, window);
        }
        if (window)
            memcpy(destination, window + (offset - window_start), (size_t)run_bytes);
        else
            input_read(s, source, "the data", offset, run_bytes, destination);
        destination += run_bytes;
        cursor_advance(&at, run);
    }
}

lw_array *catalog_load_box(lw_scope *s, const catalog *c, const stored_array *stored,
                           const int64_t *start, const int64_t *shape) {
    if (!scope_ok(s)) return poison;
    size_t mark = lw_scope_mark(s);
    int64_t strides[LW_MAX_RANK], base = stored->offset;
    set_strides(stored, stored->shape, strides);
    layout_axis axes[LW_MAX_RANK];
    layout in_file = layout_begin(axes);
    for (int i = 0; i < stored->rank; i++) {
        int axis = stored->is_column_major ? i : stored->rank - 1 - i;
        layout_add_outer(&in_file, shape[axis], strides[axis]);
        base += start[axis] * strides[axis];
    }
    lw_array *x = allocate(s, stored, shape);
    if (scope_ok(s) && array_size(x) > 0)
        read_runs(s, c->source, base, &in_file, dtype_size(x->dtype), x->data);
    return finish(s, mark, stored, x);
}
