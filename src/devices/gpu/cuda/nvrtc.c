#include "devices/gpu/cuda/nvrtc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/memory.h"
#include "devices/gpu/cuda/api.h"
#include "devices/gpu/shared_library.h"

NVRTC_TYPES(DECLARE_TYPE)
enum { NVRTC_CONSTANTS(DECLARE_CONSTANT) };
typedef struct {
    NVRTC_FUNCTIONS(DECLARE_FUNCTION)
} nvrtc;

/* Arithmetic is IEEE's, as on the CPU. A function is the device's unless it says otherwise. */
static const char *const fixed_options[] = {
    "--std=c++17",     "--device-as-default-execution-space",
    "--fmad=false",    "--ftz=false",
    "--prec-div=true", "--prec-sqrt=true"};

static void *open_library(const char *path, nvrtc *api, phrase *fault) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        const char *error = dlerror(), *cause = strstr(error, ": ");
        phrase_append(fault, "it cannot be loaded: %s",
                      cause && strncmp(error, path, strlen(path)) == 0 ? cause + 2 : error);
        return NULL;
    }
    const char *missing = bind_functions(library, NVRTC_FUNCTIONS(SYMBOL_OF_FUNCTION), api);
    if (!missing) return library;
    phrase_append(fault, "it lacks %s, so it is damaged or older than 11.2", missing);
    dlclose(library);
    return NULL;
}

/* The library is closed again, lest it stand in for a framework's own copy of the same name. */
void nvrtc_probe(cuda_toolkit *toolkit) {
    nvrtc api;
    void *library = open_library(toolkit->path, &api, &toolkit->fault);
    if (!library) return;
    int major = 0, minor = 0, count = 0;
    if (api.nvrtcVersion(&major, &minor) == NVRTC_SUCCESS &&
        api.nvrtcGetNumSupportedArchs(&count) == NVRTC_SUCCESS && count > 0 &&
        count <= MOST_ARCHITECTURES &&
        api.nvrtcGetSupportedArchs(toolkit->architectures) == NVRTC_SUCCESS) {
        toolkit->version = 1000 * major + 10 * minor;
        toolkit->architecture_count = count;
    } else {
        phrase_append(&toolkit->fault, "it does not give its version and architectures");
    }
    dlclose(library);
}

/* NVRTC asks the loader for its builtins by name, which finds them only if they are on the loader's
 * path or already open. Both libraries stay open. */
static bool open_for_good(lw_scope *s, const cuda_toolkit *toolkit, nvrtc *api) {
    char builtins[TOOLKIT_PATH_ROOM + 48];
    snprintf(builtins, sizeof builtins, "%.*s/libnvrtc-builtins.so.%d.%d",
             (int)(strrchr(toolkit->path, '/') - toolkit->path), toolkit->path,
             cuda_major(toolkit->version), cuda_minor(toolkit->version));
    dlopen(builtins, RTLD_NOW);
    phrase fault = {0};
    if (open_library(toolkit->path, api, &fault)) return true;
    scope_fail(s, LW_ERROR_DEVICE, "cannot use %s: %s", toolkit->path, fault.chars);
    return false;
}

static phrase architecture_option(cuda_target target) {
    phrase option = {0};
    phrase_append(&option, "--gpu-architecture=%s_%d", target.is_ptx ? "compute" : "sm",
                  target.architecture);
    return option;
}

void nvrtc_describe(cuda_target target, char *text, size_t capacity) {
    phrase options = architecture_option(target);
    for (int i = 0; i < COUNT_OF(fixed_options); i++)
        phrase_append(&options, " %s", fixed_options[i]);
    snprintf(text, capacity, "NVRTC %d\n%s\n%s\n", target.toolkit->version, options.chars,
             target.toolkit->path);
}

static gpu_binary take_binary(lw_scope *s, const nvrtc *api, nvrtcProgram program, bool is_ptx,
                              nvrtcResult *result) {
    gpu_binary binary = {0};
    *result = (is_ptx ? api->nvrtcGetPTXSize : api->nvrtcGetCUBINSize)(program, &binary.size);
    if (*result == NVRTC_SUCCESS) binary.bytes = memory_allocate(s, (int64_t)binary.size);
    if (binary.bytes)
        *result = (is_ptx ? api->nvrtcGetPTX : api->nvrtcGetCUBIN)(program, binary.bytes);
    if (*result == NVRTC_SUCCESS) return binary;
    memory_free(binary.bytes);
    return (gpu_binary){0};
}

static void report(lw_scope *s, const nvrtc *api, cuda_target target, nvrtcProgram program,
                   nvrtcResult result) {
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        scope_fail(s, LW_ERROR_MEMORY, "out of memory: NVRTC cannot compile a kernel");
    size_t size = 0;
    if (program) api->nvrtcGetProgramLogSize(program, &size);
    char *log = scope_allocate(s, (int64_t)size + 1, 1);
    if (!log) return;
    if (size > 0) api->nvrtcGetProgramLog(program, log);
    phrase name = {0};
    phrase_append(&name, "sm_%d with NVRTC %d.%d", target.architecture,
                  cuda_major(target.toolkit->version), cuda_minor(target.toolkit->version));
    fail_to_compile(s, name.chars, *log ? log : api->nvrtcGetErrorString(result));
}

gpu_binary nvrtc_compile(lw_scope *s, cuda_target target, const char *source) {
    nvrtc api;
    gpu_binary binary = {0};
    if (!scope_ok(s) || !open_for_good(s, target.toolkit, &api)) return binary;
    phrase architecture = architecture_option(target);
    const char *options[1 + COUNT_OF(fixed_options)] = {architecture.chars};
    memcpy(options + 1, fixed_options, sizeof fixed_options);

    nvrtcProgram program = NULL;
    nvrtcResult result = api.nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL);
    if (result == NVRTC_SUCCESS)
        result = api.nvrtcCompileProgram(program, COUNT_OF(options), options);
    if (result == NVRTC_SUCCESS) binary = take_binary(s, &api, program, target.is_ptx, &result);
    if (result != NVRTC_SUCCESS) report(s, &api, target, program, result);
    if (program) api.nvrtcDestroyProgram(&program);
    return binary;
}
