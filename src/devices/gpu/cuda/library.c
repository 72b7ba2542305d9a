/* Opening the driver, and telling apart the ways in which that fails. */
#include "devices/gpu/cuda/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "devices/gpu/cuda/choice.h"

cuda_functions cu;

phrase cuda_error_phrase(CUresult code) {
    const char *name = NULL;
    phrase text = {0};
    phrase_append(&text, "error %d", code);
    if (cu.cuGetErrorName && cu.cuGetErrorName(code, &name) == CUDA_SUCCESS && name)
        phrase_append(&text, ", %s", name);
    return text;
}

const char *cuda_start_remedy(CUresult code) {
    if (code == CUDA_ERROR_NOT_INITIALIZED)
        return "if this process was forked after any library had used CUDA, start workers with "
               "multiprocessing's \"spawn\" method, and if not, see whether nvidia-smi works";
    if (code != CUDA_ERROR_OUT_OF_MEMORY)
        return "see whether nvidia-smi works, and if not, reboot or reinstall NVIDIA's driver";
    if (dlsym(RTLD_DEFAULT, "__asan_init"))
        return "AddressSanitizer (ASan) guards the addresses that CUDA needs, so set "
               "ASAN_OPTIONS=protect_shadow_gap=0";
    return "see with nvidia-smi what else uses the GPU, and lift any limit set by ulimit -v";
}

static void *open_library(gpu_survey *found) {
    const char *chosen = getenv("LANEWISE_CUDA_DRIVER");
    const char *name = chosen && *chosen ? chosen : "libcuda.so.1";
    void *library = dlopen(name, RTLD_NOW);
    if (library) return library;
    const char *error = dlerror();
    if (library_is_absent(name, error))
        survey_fail(found, false,
                    "there is no NVIDIA driver (%s was not found); install one, or start the "
                    "container with access to the GPUs",
                    name);
    else
        survey_fail(found, true, "NVIDIA's driver cannot be loaded (%s); reinstall it", error);
    return NULL;
}

static void explain_no_device(gpu_survey *found) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible)
        survey_fail(found, false,
                    "all GPUs are hidden by CUDA_VISIBLE_DEVICES=\"%s\"; unset it, or name a GPU "
                    "that nvidia-smi lists",
                    visible);
    else
        survey_fail(found, false, "NVIDIA's driver %s finds no GPU", found->path);
}

static void explain(gpu_survey *found, CUresult code) {
    if (code == CUDA_ERROR_NO_DEVICE)
        explain_no_device(found);
    else if (code == CUDA_ERROR_STUB_LIBRARY)
        survey_fail(found, true,
                    "%s is the toolkit's stub for linking, and a real driver is needed; take its "
                    "folder out of LD_LIBRARY_PATH, or install NVIDIA's driver",
                    found->path);
    else if (code == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
        survey_fail(
            found, true,
            "NVIDIA's driver %s and its kernel module are of different versions (%s), and "
            "must match; reboot after an upgrade, and in a container use the host's library",
            found->path, cuda_error_phrase(code).chars);
    else
        survey_fail(found, true, "NVIDIA's driver %s fails to start (%s); %s", found->path,
                    cuda_error_phrase(code).chars, cuda_start_remedy(code));
}

/* An old driver has no code for being old, and may lack functions, so its version comes first. */
static bool start(gpu_survey *found, void *library) {
    const char *missing = bind_functions(library, CUDA_FUNCTIONS(SYMBOL_OF_FUNCTION), &cu);
    path_of_code((const void *)cu.cuInit, found->path, sizeof found->path);
    CUresult code = cu.cuDriverGetVersion ? cu.cuDriverGetVersion(&found->version) : CUDA_SUCCESS;
    if (found->version > 0 && found->version < OLDEST_CUDA_DRIVER)
        survey_fail(found, true,
                    "NVIDIA's driver %s is for CUDA %d.%d, and no NVRTC that we can use runs below "
                    "11.0; update the driver, or use opencl:0, which the same driver offers",
                    found->path, cuda_major(found->version), cuda_minor(found->version));
    else if (code == CUDA_SUCCESS && missing)
        survey_fail(found, true, "NVIDIA's driver %s has the undefined symbol %s; reinstall it",
                    found->path, missing);
    else if (code != CUDA_SUCCESS || (code = cu.cuInit(0)) != CUDA_SUCCESS)
        explain(found, code);
    return !*found->reason;
}

static int attribute(CUdevice handle, CUdevice_attribute which, CUresult *code) {
    int value = 0;
    if (*code == CUDA_SUCCESS) *code = cu.cuDeviceGetAttribute(&value, which, handle);
    return value;
}

static CUresult describe(int ordinal, gpu_description *description) {
    CUdevice handle = 0;
    size_t bytes = 0;
    CUresult code = cu.cuDeviceGet(&handle, ordinal);
    if (code == CUDA_SUCCESS)
        code = cu.cuDeviceGetName(description->model, sizeof description->model - 1, handle);
    if (code == CUDA_SUCCESS) code = cu.cuDeviceTotalMem(&bytes, handle);
    device *d = &description->limits;
    d->has_float64 = true;
    d->memory_bytes = d->largest_allocation = (int64_t)bytes;
    d->largest_group = attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &code);
    d->compute_units = attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &code);
    d->local_bytes = attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &code);
    int major = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &code);
    int minor = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &code);
    description->architecture = 10 * major + minor;
    snprintf(description->version, sizeof description->version, "sm_%d", description->architecture);
    return code;
}

void cuda_survey(gpu_survey *found) {
    void *library = open_library(found);
    if (!library || !start(found, library)) return;
    CUresult code = cu.cuDeviceGetCount(&found->count);
    if (found->count > GPU_MOST_DEVICES) found->count = GPU_MOST_DEVICES;
    for (int i = 0; i < found->count && code == CUDA_SUCCESS; i++)
        code = describe(i, &found->devices[i]);
    if (code != CUDA_SUCCESS)
        explain(found, code);
    else if (found->count == 0)
        explain_no_device(found);
}
