/* Each call makes the device's primary context current, and then puts the thread's own back. */
#include "devices/gpu/driver.h"

#include <stdio.h>
#include <string.h>

#include "devices/gpu/cuda/interop.h"
#include "devices/gpu/cuda/library.h"
#include "devices/gpu/cuda/nvrtc.h"
#include "devices/gpu/state.h"

static cuda_target targets[GPU_MOST_DEVICES];

static bool check(lw_scope *s, const gpu_session *session, const char *action, CUresult code) {
    if (code == CUDA_SUCCESS) return true;
    const char *name = session->device->name;
    bool is_mismatch =
        code == CUDA_ERROR_NO_BINARY_FOR_GPU || code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (code == CUDA_ERROR_OUT_OF_MEMORY)
        scope_fail(s, LW_ERROR_MEMORY, "out of memory on %s while %s; use smaller arrays", name,
                   action);
    else if (is_mismatch)
        scope_fail(s, LW_ERROR_DEVICE,
                   "%s cannot run what %s compiled (%s); update NVIDIA's driver, or name another "
                   "toolkit in LANEWISE_CUDA_PATH",
                   name, cuda_toolkit_of(session->device)->path, cuda_error_phrase(code).chars);
    else
        scope_fail(s, LW_ERROR_DEVICE,
                   "%s failed while %s (%s); `lanewise doctor` tests the device", name, action,
                   cuda_error_phrase(code).chars);
    return false;
}

static bool enter(lw_scope *s, const gpu_session *session) {
    return check(s, session, "entering its context", cu.cuCtxPushCurrent(session->context));
}

void cuda_leave(void) { cu.cuCtxPopCurrent(&(CUcontext){NULL}); }

static bool leave(lw_scope *s, const gpu_session *session, const char *action, CUresult code) {
    cuda_leave();
    return check(s, session, action, code);
}

/* Opening */

static void fail_without_compiler(lw_scope *s, const device *d, const gpu_survey *found) {
    const gpu_description *gpu = &found->devices[d->ordinal];
    const toolkit_list *toolkits = cuda_toolkits();
    char others[sizeof s->message] = "";
    for (int i = 0; i < toolkits->count; i++)
        snprintf(others + strlen(others), sizeof others - strlen(others), ". %s will not do: %s",
                 toolkits->items[i].path,
                 cuda_why_not(&toolkits->items[i], found->version, gpu->architecture).chars);
    scope_fail(
        s, LW_ERROR_DEVICE,
        "cannot use %s: no NVRTC was found for the %s (%s) under a driver for CUDA %d.%d; %s%s",
        d->name, gpu->model, gpu->version, cuda_major(found->version), cuda_minor(found->version),
        cuda_remedy(found->version, gpu->architecture).chars, others);
}

static CUresult make_stream(gpu_session *session) {
    CUdevice handle;
    CUresult code = cu.cuDeviceGet(&handle, session->device->ordinal);
    if (code == CUDA_SUCCESS) code = cu.cuDevicePrimaryCtxRetain(&session->context, handle);
    if (code != CUDA_SUCCESS) return code;
    code = cu.cuCtxPushCurrent(session->context);
    if (code == CUDA_SUCCESS) {
        code = cu.cuStreamCreate(&session->queue, CU_STREAM_NON_BLOCKING);
        cuda_leave();
    }
    if (code != CUDA_SUCCESS) cu.cuDevicePrimaryCtxRelease(handle);
    return code;
}

static void open_device(lw_scope *s, gpu_session *session) {
    const device *d = session->device;
    const gpu_survey *found = gpu_survey_of(DEVICE_CUDA);
    const gpu_description *gpu = &found->devices[d->ordinal];
    cuda_target target = targets[d->ordinal] = cuda_choose(found->version, gpu->architecture);
    if (!target.toolkit) {
        fail_without_compiler(s, d, found);
        return;
    }
    CUresult code = make_stream(session);
    if (code != CUDA_SUCCESS)
        scope_fail(s, LW_ERROR_DEVICE, "cannot use %s: the %s fails to start (%s); %s", d->name,
                   gpu->model, cuda_error_phrase(code).chars, cuda_start_remedy(code));
    size_t length = (size_t)snprintf(session->compiler, sizeof session->compiler, "%s\ndriver %d\n",
                                     gpu->model, found->version);
    nvrtc_describe(target, session->compiler + length, sizeof session->compiler - length);
}

/* Memory */

static CUdeviceptr address_in(void *memory, int64_t offset) {
    return (uintptr_t)memory + (CUdeviceptr)offset;
}

static void *allocate(lw_scope *s, const gpu_session *session, int64_t size) {
    if (!enter(s, session)) return NULL;
    CUdeviceptr address = 0;
    CUresult code = cu.cuMemAlloc(&address, (size_t)size);
    leave(s, session, "allocating", code == CUDA_ERROR_OUT_OF_MEMORY ? CUDA_SUCCESS : code);
    return code == CUDA_SUCCESS ? (void *)(uintptr_t)address : NULL; // NOLINT(*-int-to-ptr)
}

/* Memory that was lent may be in use on any stream of the context. */
static void deallocate(const gpu_session *session, void *memory) {
    if (cu.cuCtxPushCurrent(session->context) != CUDA_SUCCESS) return;
    cu.cuCtxSynchronize();
    cu.cuMemFree(address_in(memory, 0));
    cuda_leave();
}

static void upload(lw_scope *s, const gpu_session *session, void *memory, int64_t offset,
                   const void *host, int64_t size, bool blocks) {
    if (!enter(s, session)) return;
    CUresult code =
        cu.cuMemcpyHtoDAsync(address_in(memory, offset), host, (size_t)size, session->queue);
    if (code == CUDA_SUCCESS && blocks) code = cu.cuStreamSynchronize(session->queue);
    leave(s, session, "copying to it", code);
}

static void download(lw_scope *s, const gpu_session *session, void *memory, int64_t offset,
                     void *host, int64_t size) {
    if (!enter(s, session)) return;
    CUresult code =
        cu.cuMemcpyDtoHAsync(host, address_in(memory, offset), (size_t)size, session->queue);
    if (code == CUDA_SUCCESS) code = cu.cuStreamSynchronize(session->queue);
    leave(s, session, "copying from it", code);
}

/* Kernels */

static void load(lw_scope *s, const gpu_session *session, gpu_binary binary, gpu_code *code) {
    if (!enter(s, session)) return;
    CUmodule module;
    CUresult result = cu.cuModuleLoadData(&module, binary.bytes);
    if (result == CUDA_SUCCESS) {
        code->module = module;
        result = cu.cuModuleGetFunction(&code->function, module, "lanewise_kernel");
    }
    if (result == CUDA_SUCCESS)
        result = cu.cuFuncGetAttribute(&code->largest_group,
                                       CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, code->function);
    leave(s, session, "loading a kernel", result);
}

static void compile(lw_scope *s, const gpu_session *session, const char *source, gpu_code *code,
                    gpu_binary *binary) {
    *binary = nvrtc_compile(s, targets[session->device->ordinal], source);
    if (scope_ok(s)) load(s, session, *binary, code);
}

static void unload(const gpu_session *session, gpu_code code) {
    if (!code.module || cu.cuCtxPushCurrent(session->context) != CUDA_SUCCESS) return;
    cu.cuStreamSynchronize(session->queue);
    cu.cuModuleUnload(code.module);
    cuda_leave();
}

static void launch(lw_scope *s, const gpu_session *session, gpu_code code, int64_t group_count,
                   int group_size, int argument_count, const gpu_argument *arguments) {
    void *values[GPU_MOST_ARGUMENTS];
    for (int i = 0; i < argument_count; i++) values[i] = (void *)arguments[i].value;
    if (!enter(s, session)) return;
    leave(s, session, "launching a kernel",
          cu.cuLaunchKernel(code.function, (unsigned)group_count, 1, 1, (unsigned)group_size, 1, 1,
                            0, session->queue, values, NULL));
}

/* Marks */

static void unmark(const gpu_session *session, void *event) {
    if (cu.cuCtxPushCurrent(session->context) != CUDA_SUCCESS) return;
    cu.cuEventDestroy(event);
    cuda_leave();
}

static CUevent mark_stream(lw_scope *s, const gpu_session *session, CUstream stream) {
    if (!enter(s, session)) return NULL;
    CUevent event;
    CUresult code = cu.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (code == CUDA_SUCCESS && (code = cu.cuEventRecord(event, stream)) != CUDA_SUCCESS)
        cu.cuEventDestroy(event);
    return leave(s, session, "running queued work", code) ? event : NULL;
}

static void *mark(lw_scope *s, const gpu_session *session) {
    return mark_stream(s, session, session->queue);
}

static bool has_passed(lw_scope *s, const gpu_session *session, void *event) {
    if (!enter(s, session)) return false;
    CUresult code = cu.cuEventQuery(event);
    leave(s, session, "running queued work", code == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : code);
    return code == CUDA_SUCCESS;
}

const gpu_driver cuda_driver = {
    .name = "cuda",
    .has_addresses = true,
    .survey = cuda_survey,
    .open = open_device,
    .allocate = allocate,
    .deallocate = deallocate,
    .upload = upload,
    .download = download,
    .compile = compile,
    .load = load,
    .unload = unload,
    .launch = launch,
    .mark = mark,
    .has_passed = has_passed,
    .unmark = unmark,
};

/* For other libraries */

bool cuda_enter(lw_scope *s, const device *d) {
    return gpu_check(s, gpu_state_of(d)) && enter(s, &gpu_state_of(d)->session);
}

void *cuda_stream(const device *d) { return gpu_state_of(d)->session.queue; }

void cuda_order_streams(lw_scope *s, const device *d, void *earlier, void *later) {
    const gpu_session *session = &gpu_state_of(d)->session;
    if (earlier == later || !cuda_enter(s, d)) return;
    CUevent event = mark_stream(s, session, earlier);
    if (event) {
        check(s, session, "ordering two streams", cu.cuStreamWaitEvent(later, event, 0));
        cu.cuEventDestroy(event);
    }
    cuda_leave();
}

const cuda_toolkit *cuda_toolkit_of(const device *d) { return targets[d->ordinal].toolkit; }
