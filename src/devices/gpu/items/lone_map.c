#include "devices/gpu/items/lone.h"
#include "devices/gpu/items/ports.h"
#include "devices/gpu/source.h"
#include "kernels/gpu/lone_arguments.h"

enum { GROUP_SIZE = 256, RESULT = 0, FIRST, SECOND, CONDITION, ROLE_COUNT };

typedef struct {
    int op; /* OP_COUNT for a conversion */
    lw_dtype dtype;
    int ports[ROLE_COUNT];
} lone_map;

static bool only_changes_precision(const region_step *step) {
    if (step->kind != STEP_CONVERT) return false;
    lw_dtype from = step->slots[0]->dtype, to = step->slots[1]->dtype;
    return from != to && (dtype_computed(from) == to || from == dtype_computed(to));
}

/* The port that a slot is, or that it stands for in float32. Counts the conversion between them. */
static int port_behind(const region *r, const slot *value, bool is_result, int *steps) {
    int port = port_of_slot(r, value);
    for (const region_step *step = r->steps; step && port < 0; step = step->next) {
        if (!only_changes_precision(step) || step->slots[!is_result] != value ||
            value->dtype != LW_FLOAT32)
            continue;
        port = port_of_slot(r, step->slots[is_result]);
        ++*steps;
    }
    return (port >= r->input_count) == is_result ? port : -1;
}

static bool recognize(const region *r, lone_map *map) {
    const region_step *chief = r->steps;
    int step_count = 0, explained = 1;
    for (const region_step *step = r->steps; step; step = step->next, step_count++)
        if (step->kind == STEP_MAP) chief = step;
    for (const slot *each = r->slots; each; each = each->next)
        if (each->rank > 0) return false;
    if (r->output_count != 1 ||
        (chief->kind != STEP_MAP && (chief->kind != STEP_CONVERT || step_count > 1)))
        return false;

    int count = chief->input_count;
    map->op = chief->kind == STEP_MAP ? (int)chief->op : OP_COUNT;
    map->dtype = chief->slots[chief->kind == STEP_MAP ? count - 1 : 1]->dtype;
    map->ports[RESULT] = port_behind(r, chief->slots[count], true, &explained);
    for (int i = 0; i < count; i++) {
        int role = count < 3 ? FIRST + i : i == 0 ? CONDITION : i;
        map->ports[role] = port_behind(r, chief->slots[i], false, &explained);
    }
    for (int role = FIRST + count; role < ROLE_COUNT; role++) map->ports[role] = map->ports[FIRST];
    for (int role = 0; role < ROLE_COUNT; role++)
        if (map->ports[role] < 0) return false;
    return explained == step_count && (map->dtype == LW_FLOAT32 || step_count == 1);
}

static bool describe(const gpu_job *job, int port, map_operand *operand) {
    const lw_array *x = port_array(job, port);
    *operand = (map_operand){.dtype = (int)x->dtype, .is_by_value = !x->device};
    if (!x->device) {
        port_value(job, port, operand->value);
        return true;
    }
    layout_axis axes[LW_MAX_RANK + 1];
    layout items = broadcast_layout(axes, x, 0, job->batch_rank, job->batch_shape);
    return walk_of_layout(&operand->items, items, array_start(x));
}

static gpu_kernel *compile(lw_scope *s, const gpu_job *job, const lone_map *map) {
    source src = source_begin(s, job->device);
    source_define_dtype(&src, "ELEMENT", map->dtype);
    if (map->dtype == LW_FLOAT32) source_define(&src, "ELEMENT_IS_FLOAT32", "1");
    if (dtype_is(map->dtype, KIND_COMPLEX)) source_define(&src, "ELEMENT_IS_COMPLEX", "1");
    bool has_elementary = dtype_is(map->dtype, KINDS_INEXACT);
    source_define(&src, "IS_WANTED(op)", "%s",
                  !has_elementary               ? "1"
                  : IS_SLOW_TO_COMPILE(map->op) ? "IS_SLOW_TO_COMPILE(op)"
                                                : "!IS_SLOW_TO_COMPILE(op)");
    source_include(&src, "kernels/gpu/lone_map.h");
    return source_compile(&src);
}

bool run_lone_map(lw_scope *s, const gpu_job *job) {
    lone_map map;
    map_operand operands[ROLE_COUNT];
    if (!recognize(job->region, &map)) return false;
    gpu_argument arguments[2 + 2 * ROLE_COUNT] = {VALUE_ARGUMENT(map.op),
                                                  VALUE_ARGUMENT(job->item_count)};
    for (int role = 0; role < ROLE_COUNT; role++) {
        if (!describe(job, map.ports[role], &operands[role])) return false;
        const lw_array *x = port_array(job, map.ports[role]);
        arguments[2 + 2 * role] = buffer_argument(x->device ? x : job->outputs[0]);
        arguments[3 + 2 * role] = VALUE_ARGUMENT(operands[role]);
    }
    gpu_kernel *kernel = compile(s, job, &map);
    if (!kernel) return true;
    int size = (int)smaller(GROUP_SIZE, gpu_largest_group(kernel));
    gpu_launch(s, kernel, divide_up(job->item_count, size), size, COUNT_OF(arguments), arguments);
    return true;
}
