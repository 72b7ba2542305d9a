/* Work that only moves, converts or numbers elements. */
#include "base/float_mode.h"
#include "base/parallel.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/run.h"

void cpu_copy(lw_scope *s, lw_array *source, lw_array *destination) {
    region copy;
    region_of_conversion(s, &copy, source->dtype, destination->dtype);
    cpu_run(s, &copy, &source, &destination);
    region_destroy(&copy);
}

void cpu_update(lw_scope *s, scalar_op op, lw_array *x, lw_array *y) {
    region update;
    region_init(s, &update, 2, 1);
    if (scope_ok(s)) {
        for (int i = 0; i < 2; i++) update.inputs[i] = region_slot(s, &update, x->dtype, 0, NULL);
        update.outputs[0] = region_slot(s, &update, x->dtype, 0, NULL);
        region_map(s, &update, op, 2, update.inputs, update.outputs[0]);
    }
    cpu_run(s, &update, (lw_array *[]){x, y}, &x);
    region_destroy(&update);
}

const lw_array *cpu_row_major(lw_scope *s, lw_array *x) {
    if (array_is_row_major(x)) return x;
    lw_array *copy = array_new(s, x->dtype, x->rank, x->shape);
    array_allocate(s, copy);
    cpu_copy(s, x, copy);
    return copy;
}

void cpu_convert_number(lw_dtype from, const void *number, lw_dtype to, void *result) {
    uint64_t mode = float_mode_enter();
    scalar_isa.loops[to]->convert_from[from](result, (void *[]){(void *)number}, 1);
    float_mode_leave(mode);
}

static void number_range(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    int64_t *numbers = (int64_t *)((const lw_array *)context)->data;
    for (int64_t i = begin; i < end; i++) numbers[i] = i;
}

void run_iota(lw_scope *s, const cpu_job *job) {
    parallel_run(s, &(parallel_loop){.count = job->region->outputs[0]->rows,
                                     .unit_nanoseconds = 0.2,
                                     .run = number_range,
                                     .context = job->outputs[0]});
}
