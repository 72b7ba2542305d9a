#include "base/lapack/provider.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/lapack/deputy.h"
#include "base/lock.h"
#include "base/scope.h"
#include "base/warning.h"

static const char *const system_libraries[] = {
#ifdef __APPLE__
    "/System/Library/Frameworks/Accelerate.framework/Accelerate"
#else
    "libopenblas.so.0", "libflexiblas.so.3", "liblapack.so.3"
#endif
};

static _Atomic(const lapack_host *) current_host;
static _Atomic(lapack_policy) current_policy;
static lapack_provider provider;
static atomic_bool is_settled;

void lapack_set_host(const lapack_host *host) { atomic_store(&current_host, host); }
void lapack_set_policy(lapack_policy policy) { atomic_store(&current_policy, policy); }

static void follow_setting(lw_scope *s, const char *setting, lapack_provider *found) {
    phrase fault = {0};
    if (strcmp(setting, "none") == 0)
        phrase_append(&found->passed_over, "LANEWISE_LAPACK is \"none\"");
    else if (lapack_open(&found->library, setting, &fault))
        found->origin = "LANEWISE_LAPACK";
    else
        scope_fail(s, LW_ERROR_VALUE,
                   "LANEWISE_LAPACK: cannot use \"%.200s\": %s. Unset it, or name a shared library "
                   "that has both LAPACK and BLAS, such as libopenblas.so.0 or libmkl_rt.so",
                   setting, fault.chars);
}

static void try_host(lw_scope *s, lapack_provider *found) {
    const lapack_host *host = atomic_load(&current_host);
    phrase fault = {0};
    if (!host) return;
    if (host->bind(s, &found->library, &fault))
        found->origin = host->name;
    else
        phrase_append(&found->passed_over, "%s: %.80s", host->name, fault.chars);
}

/* The last name is the most usual one, so its fault stands for all. */
static void try_system(lapack_provider *found) {
    phrase fault;
    for (int i = 0; i < COUNT_OF(system_libraries); i++) {
        fault = (phrase){0};
        if (!lapack_open(&found->library, system_libraries[i], &fault)) continue;
        found->origin = "system";
        return;
    }
    phrase_append(&found->passed_over, "%sthe system's library: %s",
                  found->passed_over.length ? "; " : "", fault.chars);
}

/* The host may run any code, so threads search with no lock held, and the first to finish wins. */
const lapack_provider *lapack_search(lw_scope *s) {
    if (!scope_ok(s)) return NULL;
    if (atomic_load(&is_settled)) return &provider;
    lapack_provider found = {0};
    const char *setting = getenv("LANEWISE_LAPACK");
    if (setting && *setting) {
        follow_setting(s, setting, &found);
    } else {
        try_host(s, &found);
        if (!found.origin && scope_ok(s)) try_system(&found);
    }
    if (!scope_ok(s)) return NULL;
    lock_acquire(LOCK_LAPACK);
    if (!atomic_load(&is_settled)) provider = found;
    atomic_store(&is_settled, true);
    lock_release(LOCK_LAPACK);
    return &provider;
}

static bool is_available(lw_scope *s) {
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const lapack_provider *found = lapack_search(s);
    if (found && !found->origin && !atomic_flag_test_and_set(&warned))
        issue_warning(LW_WARNING_RUNTIME,
                      "large matrices run without LAPACK and BLAS, and so more slowly "
                      "(%s). Install SciPy or OpenBLAS, or name a library in LANEWISE_LAPACK",
                      found->passed_over.chars);
    return found && found->origin;
}

const lapack_library *lapack_current(void) { return &provider.library; }

bool lapack_is_chosen(lw_scope *s, bool is_faster) {
    if (lapack_deputy()) return true;
    lapack_policy policy = atomic_load_explicit(&current_policy, memory_order_relaxed);
    bool is_wanted = policy == LAPACK_WHERE_FASTER ? is_faster : policy == LAPACK_WHERE_ALLOWED;
    return is_wanted && is_available(s);
}
