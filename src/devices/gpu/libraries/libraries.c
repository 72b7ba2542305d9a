#include "devices/gpu/libraries/libraries.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "devices/gpu/cuda/interop.h"
#include "devices/gpu/driver.h"

enum { PATH_ROOM = TOOLKIT_PATH_ROOM + 64 };

typedef struct {
    pthread_mutex_t mutex; /* never taken in the child of a fork, where cuda_enter fails first */
    atomic_bool is_settled;
    library found;
} entry;

static entry entries[GPU_MOST_DEVICES][LIBRARY_COUNT];

static void init_entries(void) {
    for (int i = 0; i < GPU_MOST_DEVICES; i++)
        for (int id = 0; id < LIBRARY_COUNT; id++) pthread_mutex_init(&entries[i][id].mutex, NULL);
}

bool library_enter(lw_scope *s, const device *d, library_id id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!scope_ok(s) || !cuda_enter(s, d)) return false;
    pthread_once(&once, init_entries);
    pthread_mutex_lock(&entries[d->ordinal][id].mutex);
    return true;
}

void library_leave(const device *d, library_id id) {
    pthread_mutex_unlock(&entries[d->ordinal][id].mutex);
    cuda_leave();
}

void library_check(lw_scope *s, const char *routine, int status, int out_of_memory) {
    if (status == out_of_memory)
        scope_fail(s, LW_ERROR_MEMORY, "%s ran out of memory on the device", routine);
    else if (status != 0)
        scope_fail(s, LW_ERROR_DEVICE, "%s failed with status %d", routine, status);
}

/* Finding the file */

static void *open_beside(const cuda_toolkit *toolkit, const char *stem, const char *file,
                         phrase *fault) {
    const char *slash = strrchr(toolkit->path, '/');
    int length = slash ? (int)(slash - toolkit->path) : 0;
    char paths[2][PATH_ROOM];
    snprintf(paths[0], PATH_ROOM, "%.*s/%.30s", length, toolkit->path, file);
    /* Until CUDA 13, each of pip's wheels has a folder of its own. */
    snprintf(paths[1], PATH_ROOM, "%.*s/../../%.10s/lib/%.30s", length, toolkit->path, stem, file);
    for (int i = 0; i < 2; i++) {
        if (access(paths[i], F_OK) != 0) continue;
        void *opened = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL);
        if (opened) return opened;
        if (!fault->length) phrase_append(fault, "%s", dlerror());
    }
    return NULL;
}

/* The major version of CUDA is that of the device's toolkit, which suits both the driver and the
 * GPU. A library that has been opened is never closed, since it may have threads. */
static void *open_library(const device *d, library_id id, phrase *fault) {
    static const char *const stems[] = {"cublas", "cusolver", "magma"};
    const cuda_toolkit *own = cuda_toolkit_of(d);
    int major = cuda_major(own->version);
    int versions[] = {major, major > 11 ? major - 1 : major, 2};
    char file[32];
    snprintf(file, sizeof file, "lib%s.so.%d", stems[id], versions[id]);

    void *opened = open_beside(own, stems[id], file, fault);
    const toolkit_list *all = cuda_toolkits();
    for (const cuda_toolkit *other = all->items; !opened && other < all->items + all->count;
         other++)
        if (other != own && cuda_major(other->version) == major)
            opened = open_beside(other, stems[id], file, fault);
    if (!opened) opened = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!opened && !fault->length) phrase_append(fault, "%s was not found or does not load", file);
    return opened;
}

/* Starting it */

static const char *missing_symbol(library *l, library_id id, void *opened) {
    if (id == LIBRARY_CUBLAS)
        return bind_functions(opened, CUBLAS_FUNCTIONS(SYMBOL_OF_FUNCTION), &l->cublas);
    if (id == LIBRARY_MAGMA)
        return bind_functions(opened, MAGMA_FUNCTIONS(SYMBOL_OF_FUNCTION), &l->magma);
    l->has_eig =
        !bind_functions(opened, CUSOLVER_EIG_FUNCTIONS(SYMBOL_OF_FUNCTION), &l->cusolver_eig);
    return bind_functions(opened, CUSOLVER_FUNCTIONS(SYMBOL_OF_FUNCTION), &l->cusolver);
}

static int start(library *l, library_id id, cudaStream_t stream) {
    if (id == LIBRARY_MAGMA) return l->magma.magma_init();
    if (id == LIBRARY_CUBLAS) {
        int status = l->cublas.cublasCreate(&l->handle);
        return status ? status : l->cublas.cublasSetStream(l->handle, stream);
    }
    int status = l->cusolver.cusolverDnCreate(&l->handle);
    if (!status) status = l->cusolver.cusolverDnCreateParams(&l->params);
    return status ? status : l->cusolver.cusolverDnSetStream(l->handle, stream);
}

static void search(library *l, const device *d, library_id id) {
    phrase fault = {0};
    void *opened = open_library(d, id, &fault);
    if (!opened) {
        l->account = fault;
        return;
    }
    const char *missing = missing_symbol(l, id, opened);
    int status = missing ? 0 : start(l, id, cuda_stream(d));
    if (missing) phrase_append(&l->account, "%s is missing from ", missing);
    if (status) phrase_append(&l->account, "status %d from starting ", status);
    l->is_usable = !missing && !status;
    if (l->is_usable && id == LIBRARY_CUSOLVER && !l->has_eig)
        phrase_append(&l->account, "no eig before 11.7.1, in ");
    char path[PATH_ROOM];
    void *first_function;
    memcpy(&first_function, &l->cublas, sizeof first_function);
    path_of_code(first_function, path, sizeof path);
    phrase_append(&l->account, "%s", *path ? path : "the library");
}

const library *library_of(lw_scope *s, const device *d, library_id id) {
    static const library unknown;
    entry *e = &entries[d->ordinal][id];
    if (atomic_load(&e->is_settled)) return &e->found;
    if (!library_enter(s, d, id)) return &unknown;
    if (!atomic_load(&e->is_settled)) search(&e->found, d, id);
    atomic_store(&e->is_settled, true);
    library_leave(d, id);
    return &e->found;
}
