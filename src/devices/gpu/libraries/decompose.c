/* Large decompositions by a library on the device.
 *
 * The region runs on the host with the library as LAPACK's deputy. So the screening and scaling
 * before a routine, and the order, phases and status after it, are the very ones that the CPU has.
 * Those stages and the copies take O(n^2) time, against the routine's O(n^3). */
#include "array/list.h"
#include "base/lapack/deputy.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/lane_choice.h"
#include "devices/devices.h"
#include "devices/gpu/libraries/routines.h"
#include "devices/gpu/run.h"

/* The region's lane step, or NULL if it has several. */
static const region_step *only_lanes(const region *r) {
    const region_step *found = NULL;
    for (const region_step *step = r->steps; step; step = step->next) {
        if (step->kind != STEP_LANES) continue;
        if (found) return NULL;
        found = step;
    }
    return found;
}

/* What keeps any library from this job, or NULL. */
static const char *obstacle(const gpu_job *job) {
    if (job->device->kind != DEVICE_CUDA) return "need CUDA";
    const region_step *lanes = only_lanes(job->region);
    if (!lanes ||
        (lanes->kernel != LANE_EIG && lanes->kernel != LANE_EIGH && lanes->kernel != LANE_SVD))
        return "are used only for eig, eigh and svd";
    const lane_problem *problem = lanes->problem;
    if (smaller(problem->m, problem->n) <= LARGEST_INDEPENDENT_SIDE)
        return "do not pay for so thin a matrix";
    if (problem->max_sweeps != 0) return "cannot count sweeps";
    if (lanes->kernel == LANE_EIG && !problem->balance) return "may balance a matrix";
    return NULL;
}

/* LIBRARY_COUNT if there is none. */
static library_id choose_library(lw_scope *s, const gpu_job *job) {
    if (obstacle(job)) return LIBRARY_COUNT;
    bool is_eig = only_lanes(job->region)->kernel == LANE_EIG;
    const library *cusolver = library_of(s, job->device, LIBRARY_CUSOLVER);
    if (cusolver->is_usable && (!is_eig || cusolver->has_eig)) return LIBRARY_CUSOLVER;
    return is_eig && library_of(s, job->device, LIBRARY_MAGMA)->is_usable ? LIBRARY_MAGMA
                                                                          : LIBRARY_COUNT;
}

phrase gpu_why_no_library(lw_scope *s, const gpu_job *job) {
    phrase why = {0};
    if (obstacle(job)) {
        phrase_append(&why, "cuSOLVER and MAGMA %s", obstacle(job));
        return why;
    }
    phrase_append(&why, "cuSOLVER: %.120s",
                  library_of(s, job->device, LIBRARY_CUSOLVER)->account.chars);
    if (only_lanes(job->region)->kernel == LANE_EIG)
        phrase_append(&why, "; MAGMA: %s",
                      library_of(s, job->device, LIBRARY_MAGMA)->account.chars);
    return why;
}

/* The host may run a signal handler when it is polled, and that must not meet the deputy. */
static bool is_interrupted(lw_scope *inner) {
    lw_scope *outer = inner->host_state;
    const lapack_routines *deputy = lapack_deputy();
    lapack_set_deputy(NULL);
    scope_poll(outer);
    lapack_set_deputy(deputy);
    return atomic_load(&outer->cancelled);
}

static void do_nothing(lw_scope *s) { (void)s; }

static void pass_on_error(lw_scope *to, lw_scope *from) {
    if (!scope_ok(from)) scope_fail(to, from->status, "%s", from->message);
    scope_destroy(from);
}

static void run_with_deputy(lw_scope *s, solver by, const region *r, array_list inputs,
                            array_list outputs) {
    static const scope_host relay = {do_nothing, do_nothing, is_interrupted};
    lw_scope stages, routines;
    scope_init(&stages, &relay);
    scope_init(&routines, NULL);
    stages.host_state = s;
    by.scope = &routines;
    begin_long_work(s);
    lapack_set_deputy(&by.routines);
    cpu_run(&stages, r, inputs.items, outputs.items);
    lapack_set_deputy(NULL);
    end_long_work(s);
    scope_continues(s);
    pass_on_error(s, &routines);
    pass_on_error(s, &stages);
}

static void send_back(lw_scope *s, lw_array *from, lw_array *to) {
    int64_t bytes = array_bytes(to);
    if (!scope_ok(s) || bytes == 0) return;
    if (array_is_row_major(to))
        gpu_upload(s, to->device, to->owner, gpu_offset(to->owner, to->data), from->data, bytes);
    else
        device_copy(s, from, to);
}

bool gpu_run_in_library(lw_scope *s, const gpu_job *job) {
    library_id id = choose_library(s, job);
    if (id == LIBRARY_COUNT) return false;
    const region *r = job->region;
    lw_dtype dtype = only_lanes(r)->element;
    solver by = {solver_routines(dtype), job->device, id, library_of(s, job->device, id), dtype};

    array_list inputs = list_copy(s, list_view(r->input_count, job->inputs));
    array_list outputs = list_shells(s, list_view(r->output_count, job->outputs));
    for (int i = 0; i < inputs.count; i++)
        inputs.items[i] = device_transfer(s, inputs.items[i], NULL);
    for (int i = 0; i < outputs.count; i++) array_allocate(s, outputs.items[i]);
    if (scope_ok(s)) run_with_deputy(s, by, r, inputs, outputs);
    for (int i = 0; i < outputs.count; i++) send_back(s, outputs.items[i], job->outputs[i]);
    return true;
}
