/* What the GPU drivers need of Python, and the private ways in which tests reach them. */
#include "binding.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "devices/gpu/cuda/nvrtc.h"
#include "devices/gpu/memory_pool.h"

/* NVIDIA's wheels lie along sys.path. The joined text is kept for good. */
void drivers_init(void) {
    Py_AtExit(gpu_prepare_for_exit);
    PyObject *folders = PySys_GetObject("path"), *colon = PyUnicode_FromString(":");
    PyObject *joined = folders && colon ? PyUnicode_Join(colon, folders) : NULL;
    static PyObject *encoded;
    encoded = joined ? PyUnicode_EncodeFSDefault(joined) : NULL;
    if (encoded) cuda_set_package_folders(PyBytes_AsString(encoded));
    PyErr_Clear();
    Py_XDECREF(colon);
    Py_XDECREF(joined);
}

/* (source, "sm_75") gives the CUBIN that such a GPU would get. It needs no GPU and no driver. */
static PyObject *bind_nvrtc_compile(lw_scope *s, PyObject *const *args) {
    const char *source = to_text(s, args[0]), *name = to_text(s, args[1]);
    int architecture = strncmp(name, "sm_", 3) == 0 ? (int)strtol(name + 3, NULL, 10) : 0;
    cuda_target target = cuda_choose(ANY_CUDA_DRIVER, architecture);
    if (!target.toolkit || target.is_ptx)
        scope_fail(s, LW_ERROR_DEVICE, "no NVRTC was found for %s; %s", name,
                   cuda_remedy(ANY_CUDA_DRIVER, architecture).chars);
    PyThreadState *thread = PyEval_SaveThread();
    gpu_binary binary = nvrtc_compile(s, target, source);
    PyEval_RestoreThread(thread);
    PyObject *bytes = PyBytes_FromStringAndSize(binary.bytes, (Py_ssize_t)binary.size);
    memory_free(binary.bytes);
    return bytes;
}

/* (device) gives the bytes in use and those idle in its pool. */
static PyObject *bind_gpu_memory(lw_scope *s, PyObject *const *args) {
    const device *d = gpu_open(s, to_text(s, args[0]));
    if (!d) return NULL;
    gpu_usage usage = gpu_memory_usage(s, d);
    return Py_BuildValue("LL", (long long)usage.used_bytes, (long long)usage.idle_bytes);
}

/* (device, bytes), with -1 for no limit. It also empties the pool. */
static PyObject *bind_limit_gpu_memory(lw_scope *s, PyObject *const *args) {
    const device *d = gpu_open(s, to_text(s, args[0]));
    if (d) gpu_limit_memory(s, d, to_integer(s, args[1]));
    return NULL;
}

OBJECT_BINDING(nvrtc_compile, 2)
OBJECT_BINDING(gpu_memory, 1)
OBJECT_BINDING(limit_gpu_memory, 2)

PyMethodDef driver_functions[] = {
    METHOD(nvrtc_compile, NULL), METHOD(gpu_memory, NULL), METHOD(limit_gpu_memory, NULL), {0}};
