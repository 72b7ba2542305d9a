/* Finding and opening devices. */
#include "devices/gpu/gpu.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/warning.h"
#include "devices/gpu/state.h"

/* A fork does not wait for these mutexes, since starting a driver is slow and may itself fork. The
 * child keeps away from any driver that had been started. */
typedef struct {
    const gpu_driver *driver;
    pthread_mutex_t mutex;
    atomic_bool is_started, is_surveyed, has_warned;
    bool is_inherited;
    _Atomic(gpu_state *) opened[GPU_MOST_DEVICES];
} family;

static family families[DEVICE_KIND_COUNT] = {
    [DEVICE_CUDA] = {&cuda_driver, PTHREAD_MUTEX_INITIALIZER},
    [DEVICE_OPENCL] = {&opencl_driver, PTHREAD_MUTEX_INITIALIZER},
};
static gpu_survey surveys[DEVICE_KIND_COUNT];

#define FORK_ADVICE                                                                                \
    "the driver was started before this process was forked, and does not survive a fork; start "   \
    "workers with multiprocessing's \"spawn\" method, or fork before the first use of a GPU"

void survey_fail(gpu_survey *found, bool is_faulty, const char *format, ...) {
    found->count = 0;
    found->is_faulty = is_faulty;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(found->reason, sizeof found->reason, format, arguments);
    va_end(arguments);
}

static void disown_drivers(void) {
    for (int kind = 0; kind < DEVICE_KIND_COUNT; kind++) {
        family *f = &families[kind];
        f->is_inherited = f->is_started;
        if (f->is_started && !atomic_exchange(&f->is_surveyed, true))
            survey_fail(&surveys[kind], false, FORK_ADVICE);
    }
}

static void watch_for_forks(void) { pthread_atfork(NULL, NULL, disown_drivers); }

const gpu_survey *gpu_survey_of(device_kind kind) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    family *f = &families[kind];
    gpu_survey *found = &surveys[kind];
    if (f->is_surveyed) return found;
    pthread_once(&once, watch_for_forks);
    f->is_started = true;
    pthread_mutex_lock(&f->mutex);
    if (!f->is_surveyed) {
        f->driver->survey(found);
        for (int i = 0; i < found->count; i++) {
            device *d = &found->devices[i].limits;
            snprintf(d->name, sizeof d->name, "%s:%d", f->driver->name, i);
            d->kind = kind;
            d->ordinal = i;
        }
        f->is_surveyed = true;
    }
    pthread_mutex_unlock(&f->mutex);
    return found;
}

int gpu_count(device_kind kind) {
    const gpu_survey *found = gpu_survey_of(kind);
    if (found->is_faulty && !atomic_exchange(&families[kind].has_warned, true))
        issue_warning(LW_WARNING_RUNTIME, "%s", found->reason);
    return found->count;
}

bool gpu_emulates_local_memory(const device *d) {
    return surveys[d->kind].devices[d->ordinal].emulates_local_memory;
}

bool gpu_is_inherited(const gpu_state *gpu) { return families[gpu->device.kind].is_inherited; }

bool gpu_check(lw_scope *s, const gpu_state *gpu) {
    if (scope_ok(s) && gpu_is_inherited(gpu))
        scope_fail(s, LW_ERROR_DEVICE, "cannot use %s: " FORK_ADVICE, gpu->device.name);
    return scope_ok(s);
}

/* "cuda" alone means "cuda:0". */
static bool parse_name(const char *name, device_kind *kind, long *ordinal) {
    for (int k = 0; k < DEVICE_KIND_COUNT; k++) {
        size_t length = strlen(families[k].driver->name);
        if (strncmp(name, families[k].driver->name, length) != 0) continue;
        const char *rest = name + length;
        *kind = (device_kind)k;
        *ordinal = 0;
        if (!*rest) return true;
        if (rest[0] != ':' || !rest[1] || rest[1 + strspn(rest + 1, "0123456789")]) return false;
        *ordinal = strtol(rest + 1, NULL, 10);
        return true;
    }
    return false;
}

void gpu_prepare_for_exit(void) {
    const family *f = &families[DEVICE_OPENCL];
    for (int i = 0; i < GPU_MOST_DEVICES && !f->is_inherited; i++) {
        gpu_state *gpu = f->opened[i];
        if (!gpu) continue;
        pthread_mutex_lock(&gpu->mutex);
        bool is_busy = gpu->awaited < gpu->launched;
        pthread_mutex_unlock(&gpu->mutex);
        lw_scope quiet;
        scope_init(&quiet, NULL);
        if (is_busy) gpu_wait(&quiet, &gpu->device);
    }
}

static gpu_state *start(lw_scope *s, const gpu_driver *driver, const device *d) {
    gpu_state *gpu = memory_allocate(s, sizeof *gpu);
    if (!gpu) return NULL;
    *gpu = (gpu_state){*d, driver, {&gpu->device}, PTHREAD_MUTEX_INITIALIZER};
    gpu_pool_init(gpu);
    driver->open(s, &gpu->session);
    if (scope_ok(s) && d->kind == DEVICE_OPENCL) atexit(gpu_prepare_for_exit);
    if (scope_ok(s)) return gpu;
    memory_free(gpu);
    return NULL;
}

static gpu_state *open_slowly(lw_scope *s, const char *name, device_kind kind, long ordinal) {
    family *f = &families[kind];
    const gpu_survey *found = gpu_survey_of(kind);
    if (found->count == 0)
        scope_fail(s, LW_ERROR_DEVICE, "cannot use %s: %s", name, found->reason);
    else if (ordinal >= found->count)
        scope_fail(s, LW_ERROR_DEVICE, "cannot use %s: the last device of its kind is %s", name,
                   found->devices[found->count - 1].limits.name);
    else if (f->is_inherited)
        scope_fail(s, LW_ERROR_DEVICE, "cannot use %s: " FORK_ADVICE, name);
    if (!scope_ok(s)) return NULL;
    pthread_mutex_lock(&f->mutex);
    if (!f->opened[ordinal])
        f->opened[ordinal] = start(s, f->driver, &found->devices[ordinal].limits);
    pthread_mutex_unlock(&f->mutex);
    return f->opened[ordinal];
}

const device *gpu_open(lw_scope *s, const char *name) {
    device_kind kind;
    long ordinal;
    if (!scope_ok(s)) return NULL;
    if (!parse_name(name, &kind, &ordinal)) {
        scope_fail(s, LW_ERROR_VALUE,
                   "there is no device \"%s\"; names are like \"cpu\", \"cuda:0\" and \"opencl:0\"",
                   name);
        return NULL;
    }
    gpu_state *gpu = ordinal < GPU_MOST_DEVICES ? families[kind].opened[ordinal] : NULL;
    if (!gpu) {
        begin_long_work(s);
        gpu = open_slowly(s, name, kind, ordinal);
        end_long_work(s);
    }
    return gpu_check(s, gpu) ? &gpu->device : NULL;
}
