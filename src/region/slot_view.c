#include "region/slot_view.h"

static int64_t *new_axes(lw_scope *s, region *r, int count) {
    return arena_allocate(s, &r->memory, count, sizeof(int64_t));
}

/* After an error, a view has no axes. */
slot_view view_of_slot(lw_scope *s, region *r, slot *source) {
    int64_t *strides = new_axes(s, r, source->rank), stride = 1;
    if (!strides) return (slot_view){source};
    for (int i = source->rank - 1; i >= 0; stride *= source->shape[i--]) strides[i] = stride;
    return (slot_view){source, 0, source->rank, source->shape, strides};
}

slot_view view_broadcast(lw_scope *s, region *r, slot_view v, int rank, const int64_t *shape) {
    int64_t *strides = new_axes(s, r, rank);
    if (!strides) return (slot_view){v.source};
    for (int i = 0, own = v.rank - rank; i < rank; i++, own++)
        strides[i] = own < 0 || v.shape[own] == 1 ? 0 : v.strides[own];
    return (slot_view){v.source, v.first_row, rank, shape, strides};
}

/* Returns the number of runs that it takes, and writes them unless `runs` is NULL. */
static int64_t find_runs(slot_view from, slot_view to, row_run *runs) {
    layout_axis storage[2][LW_MAX_RANK];
    layout source = layout_of(storage[0], from.rank, from.shape, from.strides);
    layout target = layout_of(storage[1], to.rank, to.shape, to.strides);
    cursor reader, writer;
    cursor_seek(&reader, &source, 0);
    cursor_seek(&writer, &target, 0);
    int64_t count = 0;
    for (int64_t left = layout_size(&source), length; left > 0; left -= length, count++) {
        length = smaller(cursor_run(&reader), cursor_run(&writer));
        if (runs)
            runs[count] = (row_run){length, from.first_row + reader.offset, source.axes[0].stride,
                                    to.first_row + writer.offset, target.axes[0].stride};
        cursor_advance(&reader, length);
        cursor_advance(&writer, length);
    }
    return count;
}

static void copy_rows(lw_scope *s, region *r, slot_view from, slot_view to) {
    if (!scope_ok(s)) return;
    int64_t count = find_runs(from, to, NULL);
    row_run *runs = arena_allocate(s, &r->memory, count, sizeof *runs);
    if (runs) find_runs(from, to, runs);
    region_step copy = {
        .kind = STEP_COPY, .runs = runs, .run_count = count, .input_count = 1, .output_count = 1};
    region_add(s, r, copy, &from.source, &to.source);
}

slot *region_copy(lw_scope *s, region *r, slot_view v) {
    slot *copy = region_slot(s, r, v.source->dtype, v.rank, v.shape);
    copy_rows(s, r, v, view_of_slot(s, r, copy));
    return copy;
}

bool view_is_in_order(slot_view v) {
    layout_axis storage[LW_MAX_RANK];
    layout rows = layout_of(storage, v.rank, v.shape, v.strides);
    return rows.rank == 1 && (rows.axes[0].stride == 1 || rows.axes[0].size == 1);
}

slot *region_read(lw_scope *s, region *r, slot_view v) {
    if (!view_is_in_order(v)) return region_copy(s, r, v);
    return region_part(s, r, v.source, v.first_row, v.rank, v.shape);
}

/* With the folded axes first, each fold is one loop over adjacent rows. */
void region_fold(lw_scope *s, region *r, scalar_op op, slot_view v, slot *output) {
    int64_t *shape = new_axes(s, r, v.rank), *strides = new_axes(s, r, v.rank);
    int64_t *room_rows = new_axes(s, r, 1);
    if (!room_rows) return;
    for (int i = 0; i < v.rank; i++) {
        shape[i] = v.shape[(i + output->rank) % v.rank];
        strides[i] = v.strides[(i + output->rank) % v.rank];
    }
    slot *terms = region_read(s, r, (slot_view){v.source, v.first_row, v.rank, shape, strides});
    if (terms->dtype != output->dtype) {
        slot *converted = region_slot_like(s, r, output->dtype, terms);
        region_convert(s, r, terms, converted);
        terms = converted;
    }
    if (!scope_ok(s)) return;
    *room_rows = divide_up(terms->rows / output->rows, 2) * output->rows;
    region_step fold = {.kind = STEP_FOLD, .op = op, .input_count = 1, .output_count = 2};
    region_add(s, r, fold, &terms,
               (slot *[]){output, region_slot(s, r, output->dtype, 1, room_rows)});
}

void region_join(lw_scope *s, region *r, int axis, int count, const slot_view *parts,
                 slot *output) {
    slot_view place = view_of_slot(s, r, output);
    for (int i = 0; i < count && scope_ok(s); i++) {
        int64_t shape[LW_MAX_RANK];
        shape_copy(shape, output->rank, output->shape);
        shape[axis] = parts[i].shape[axis - (output->rank - parts[i].rank)];
        place.shape = shape;
        copy_rows(s, r, view_broadcast(s, r, parts[i], output->rank, shape), place);
        place.first_row += shape[axis] * place.strides[axis];
    }
}

void region_product(lw_scope *s, region *r, slot *const *factors, slot *output) {
    if (!scope_ok(s)) return;
    const int64_t *left = factors[0]->shape + factors[0]->rank - 2;
    lane_problem problem = {
        .m = (int)left[0], .n = (int)output->shape[output->rank - 1], .depth = (int)left[1]};
    region_lanes(s, r, LANE_MATMUL, problem, 2, factors, 1, &output);
}
