#include "base/lapack/binding.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"

_Static_assert(LW_FLOAT64 == LW_FLOAT32 + 1 && LW_COMPLEX64 == LW_FLOAT32 + 2 &&
                   LAPACK_TYPE_COUNT == 4,
               "the dtypes are in the order of LAPACK's letters s, d, c and z");

enum { LONGEST_NAME = 16, LONGEST_SYMBOL = 48 };

/* A member has the name of the complex routine. */
#define ROUTINE(member, real_name)                                                                 \
    {                                                                                              \
        offsetof(lapack_routines, member), { #real_name, #member }                                 \
    }

static const struct {
    size_t offset;
    const char *names[2]; /* real and complex, without the letter of the type */
} members[] = {ROUTINE(gemm, gemm),   ROUTINE(axpy, axpy),   ROUTINE(gemv, gemv),
               ROUTINE(getrf, getrf), ROUTINE(potrf, potrf), ROUTINE(geqrf, geqrf),
               ROUTINE(ungqr, orgqr), ROUTINE(gehrd, gehrd), ROUTINE(unghr, orghr),
               ROUTINE(heevd, syevd), ROUTINE(gesdd, gesdd), ROUTINE(geevx, geevx),
               ROUTINE(hseqr, hseqr)};

_Static_assert(COUNT_OF(members) * sizeof(void *) == sizeof(lapack_routines), "each is listed");

/* The OpenBLAS that SciPy ships puts a prefix on every name. */
static void *find_symbol(void *handle, const char *name, const char *suffix) {
    char symbol[LONGEST_SYMBOL];
    snprintf(symbol, sizeof symbol, "scipy_%s%s", name, suffix);
    void *plain = dlsym(handle, symbol + strlen("scipy_"));
    return plain ? plain : dlsym(handle, symbol);
}

static void *find_fortran_symbol(void *handle, const char *name) {
    return find_symbol(handle, name, "_");
}

static void set_function(void *function_pointer, void *address) {
    memcpy(function_pointer, &address, sizeof address);
}

/* An OpenBLAS that was built without threads may be unsafe to call from several of ours. */
static bool is_sequential_openblas(void *handle) {
    int (*get_parallel)(void);
    set_function((void *)&get_parallel, find_symbol(handle, "openblas_get_parallel", ""));
    return get_parallel && get_parallel() == 0;
}

/* Looks in the file that holds `routine`, and in those that it depends on. */
static void bind_thread_count(lapack_library *library, void *routine) {
    static const char *const pairs[][2] = {
        {"openblas_get_num_threads", "openblas_set_num_threads"},
        {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
        {"flexiblas_get_num_threads", "flexiblas_set_num_threads"}};
    Dl_info holder;
    if (!dladdr(routine, &holder)) return;
    phrase_append(&library->file, "%s", holder.dli_fname);
    void *handle = dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) return;
    for (int i = 0; i < COUNT_OF(pairs) && !library->set_threads; i++) {
        void *get = find_symbol(handle, pairs[i][0], "");
        void *set = find_symbol(handle, pairs[i][1], "");
        if (!get || !set || is_sequential_openblas(handle)) continue;
        set_function((void *)&library->get_threads, get);
        set_function((void *)&library->set_threads, set);
    }
    dlclose(handle);
}

/* ilaver only writes three integers, so it is safe to call before their size is known. */
static bool has_wide_integers(void *ilaver) {
    void (*write_version)(int *major, int *minor, int *patch);
    set_function((void *)&write_version, ilaver);
    _Alignas(int64_t) int version[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    write_version(version[0], version[1], version[2]);
    return version[0][1] != -1;
}

static bool refuse_wide_integers(phrase *fault) {
    phrase_append(fault, "it is built for 64-bit integers (ILP64), and 32-bit ones are needed");
    return false;
}

static void *require_routine(routine_finder *find, void *source, const char *name, phrase *fault) {
    void *address = find(source, name);
    if (!address) phrase_append(fault, "it lacks the routine %s", name);
    return address;
}

bool lapack_bind(lapack_library *library, routine_finder *find, void *source, phrase *fault) {
    *library = (lapack_library){0};
    for (int type = 0; type < LAPACK_TYPE_COUNT; type++) {
        for (int i = 0; i < COUNT_OF(members); i++) {
            char name[LONGEST_NAME];
            snprintf(name, sizeof name, "%c%s", "sdcz"[type], members[i].names[type / 2]);
            void *address = require_routine(find, source, name, fault);
            if (!address) return false;
            set_function((char *)&library->routines[type] + members[i].offset, address);
        }
    }
    void *ilaver = require_routine(find, source, "ilaver", fault);
    if (!ilaver) return false;
    if (has_wide_integers(ilaver)) return refuse_wide_integers(fault);
    bind_thread_count(library, ilaver);
    return true;
}

/* No library is ever closed, since loading one may have started its threads. */
bool lapack_open(lapack_library *library, const char *path, phrase *fault) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        phrase_append(fault, "%s", dlerror());
        return false;
    }
    if (!find_fortran_symbol(handle, "dgetrf") && find_symbol(handle, "dgetrf", "_64_"))
        return refuse_wide_integers(fault);
    return lapack_bind(library, find_fortran_symbol, handle, fault);
}
