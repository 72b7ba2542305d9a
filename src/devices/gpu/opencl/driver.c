#include "devices/gpu/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "devices/gpu/opencl/api.h"
#include "devices/gpu/shared_library.h"

OPENCL_TYPES(DECLARE_TYPE)
enum { OPENCL_CONSTANTS(DECLARE_CONSTANT) };
static struct { OPENCL_FUNCTIONS(DECLARE_FUNCTION) } cl;

enum { MOST_PLATFORMS = 16 };

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
    const char *options;
    const gpu_description *description;
} target;

static target targets[GPU_MOST_DEVICES];

static const target *target_of(const gpu_session *session) {
    return &targets[session->device->ordinal];
}

static bool is_out_of_memory(cl_int code) {
    return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
}

static bool check(lw_scope *s, const gpu_session *session, const char *action, cl_int code) {
    if (code == CL_SUCCESS) return true;
    if (is_out_of_memory(code))
        scope_fail(s, LW_ERROR_MEMORY, "out of memory on %s while %s; use smaller arrays",
                   session->device->name, action);
    else
        scope_fail(s, LW_ERROR_DEVICE,
                   "%s failed while %s, with OpenCL error %d; `lanewise doctor` tests the device",
                   session->device->name, action, code);
    return false;
}

/* Finding devices */

/* What a device does not answer stays zero. */
#define ASK(id, question, answer) cl.clGetDeviceInfo(id, question, sizeof(answer), &(answer), NULL)

/* False for a device that is older than OpenCL 1.2, or cannot compile. */
static bool describe(cl_device_id id, gpu_description *description, target *t) {
    char standard[256] = "", model[256] = "", driver[256] = "";
    cl_uint units = 0, has_compiler = 0, local_type = 0;
    cl_ulong local = 0, global = 0, largest = 0, singles = 0, doubles = 0;
    size_t group = 0, sides[16] = {0};
    ASK(id, CL_DEVICE_VERSION, standard);
    ASK(id, CL_DEVICE_COMPILER_AVAILABLE, has_compiler);
    if (!has_compiler || strcmp(standard, "OpenCL 1.2") < 0) return false;
    ASK(id, CL_DEVICE_NAME, model);
    ASK(id, CL_DRIVER_VERSION, driver);
    ASK(id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    ASK(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, group);
    ASK(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides);
    ASK(id, CL_DEVICE_LOCAL_MEM_TYPE, local_type);
    ASK(id, CL_DEVICE_LOCAL_MEM_SIZE, local);
    ASK(id, CL_DEVICE_GLOBAL_MEM_SIZE, global);
    ASK(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    ASK(id, CL_DEVICE_SINGLE_FP_CONFIG, singles);
    ASK(id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    description->limits = (device){.has_float64 = doubles != 0,
                                   .largest_group = (int)(group < sides[0] ? group : sides[0]),
                                   .compute_units = (int)units,
                                   .local_bytes = (int64_t)local,
                                   .memory_bytes = (int64_t)global,
                                   .largest_allocation = (int64_t)largest};
    description->emulates_local_memory = local_type == CL_GLOBAL;
    snprintf(description->model, sizeof description->model, "%.127s", model);
    snprintf(description->version, sizeof description->version, "%.72s, driver %.44s", standard,
             driver);
    t->id = id;
    t->description = description;
    t->options = singles & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                     ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                     : "-cl-std=CL1.2 -w";
    return true;
}

static void add_devices(gpu_survey *found, cl_platform_id platform, cl_ulong type) {
    cl_device_id ids[GPU_MOST_DEVICES];
    cl_uint count = 0;
    if (cl.clGetDeviceIDs(platform, type, GPU_MOST_DEVICES, ids, &count) != CL_SUCCESS) return;
    for (cl_uint i = 0; i < count && i < GPU_MOST_DEVICES && found->count < GPU_MOST_DEVICES; i++) {
        bool is_new = true; /* a simulator claims to be of every type */
        for (int j = 0; j < found->count; j++) is_new &= targets[j].id != ids[i];
        if (is_new && describe(ids[i], &found->devices[found->count], &targets[found->count]))
            targets[found->count++].platform = platform;
    }
}

/* Tools such as Oclgrind preload their own OpenCL, which is then the one to use. */
static bool open_library(gpu_survey *found) {
    const char *chosen = getenv("LANEWISE_OPENCL");
    bool is_chosen = chosen && *chosen;
    bool is_preloaded = !is_chosen && dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
    void *library = RTLD_DEFAULT;
    if (!is_preloaded && !(library = dlopen(is_chosen ? chosen : "libOpenCL.so.1", RTLD_NOW))) {
        survey_fail(found, false,
                    "there is no OpenCL library (%s); install your GPU's OpenCL driver", dlerror());
        return false;
    }
    const char *missing = bind_functions(library, OPENCL_FUNCTIONS(SYMBOL_OF_FUNCTION), &cl);
    path_of_code((const void *)cl.clGetPlatformIDs, found->path, sizeof found->path);
    if (missing)
        survey_fail(found, true,
                    "the OpenCL library %s lacks %s; install one for OpenCL 1.2 or later",
                    found->path, missing);
    return !missing;
}

/* GPUs come first, so that opencl:0 is one if any is. */
static void survey(gpu_survey *found) {
    if (!open_library(found)) return;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_int code = cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (code != CL_SUCCESS && code != CL_PLATFORM_NOT_FOUND_KHR) {
        survey_fail(found, true,
                    "the OpenCL library %s fails with error %d; reinstall your GPU's OpenCL driver",
                    found->path, code);
        return;
    }
    const cl_ulong types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CPU};
    for (int i = 0; i < 2 && code == CL_SUCCESS; i++)
        for (cl_uint j = 0; j < count && j < MOST_PLATFORMS; j++)
            add_devices(found, platforms[j], types[i]);
    if (found->count == 0)
        survey_fail(found, false,
                    "%s lists no device for OpenCL 1.2 or later; install your GPU's OpenCL driver, "
                    "or PoCL to run on the CPU",
                    found->path);
}

static void open_device(lw_scope *s, gpu_session *session) {
    const target *t = target_of(session);
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)t->platform, 0};
    cl_int code;
    session->context = cl.clCreateContext(properties, 1, &t->id, NULL, NULL, &code);
    if (!check(s, session, "starting", code)) return;
    session->queue = cl.clCreateCommandQueue(session->context, t->id, 0, &code);
    if (!check(s, session, "starting", code)) cl.clReleaseContext(session->context);
    const char *added = getenv("POCL_EXTRA_BUILD_FLAGS"); /* which PoCL puts after our options */
    snprintf(session->compiler, sizeof session->compiler, "%s\n%s\n%s %s\n", t->description->model,
             t->description->version, t->options, added ? added : "");
}

/* Memory */

/* A buffer gets its memory when first used. Moving it to the device makes that now. */
static void *allocate(lw_scope *s, const gpu_session *session, int64_t size) {
    cl_int code;
    cl_mem memory =
        cl.clCreateBuffer(session->context, CL_MEM_READ_WRITE, (size_t)size, NULL, &code);
    if (code == CL_SUCCESS) {
        code = cl.clEnqueueMigrateMemObjects(
            session->queue, 1, &memory, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
        if (code == CL_SUCCESS) return memory;
        cl.clReleaseMemObject(memory);
    }
    if (!is_out_of_memory(code) && code != CL_OUT_OF_RESOURCES && code != CL_INVALID_BUFFER_SIZE)
        check(s, session, "allocating", code);
    return NULL;
}

static void deallocate(const gpu_session *session, void *memory) {
    (void)session;
    cl.clReleaseMemObject(memory);
}

static void upload(lw_scope *s, const gpu_session *session, void *memory, int64_t offset,
                   const void *host, int64_t size, bool blocks) {
    check(s, session, "copying to it",
          cl.clEnqueueWriteBuffer(session->queue, memory, blocks, (size_t)offset, (size_t)size,
                                  host, 0, NULL, NULL));
}

static void download(lw_scope *s, const gpu_session *session, void *memory, int64_t offset,
                     void *host, int64_t size) {
    check(s, session, "copying from it",
          cl.clEnqueueReadBuffer(session->queue, memory, true, (size_t)offset, (size_t)size, host,
                                 0, NULL, NULL));
}

/* Kernels */

static void report_log(lw_scope *s, const gpu_session *session, cl_program program) {
    cl_device_id id = target_of(session)->id;
    size_t size = 0;
    cl.clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = scope_allocate(s, (int64_t)size + 1, 1);
    if (!log) return;
    cl.clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    fail_to_compile(s, session->device->name, log);
}

static void build(lw_scope *s, const gpu_session *session, gpu_code *code) {
    const target *t = target_of(session);
    cl_int status = cl.clBuildProgram(code->module, 1, &t->id, t->options, NULL, NULL);
    if (status == CL_BUILD_PROGRAM_FAILURE) report_log(s, session, code->module);
    if (status == CL_SUCCESS)
        code->function = cl.clCreateKernel(code->module, "lanewise_kernel", &status);
    size_t group = 0;
    if (status == CL_SUCCESS)
        status = cl.clGetKernelWorkGroupInfo(code->function, t->id, CL_KERNEL_WORK_GROUP_SIZE,
                                             sizeof group, &group, NULL);
    check(s, session, "building a kernel", status);
    int most = session->device->largest_group;
    code->largest_group = group < (size_t)most ? (int)group : most;
}

static gpu_binary binary_of(cl_program program) {
    gpu_binary binary = {0};
    cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary.size, &binary.size, NULL);
    if (binary.size > 0) binary.bytes = memory_try_allocate(binary.size);
    if (binary.bytes && cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.bytes,
                                            &binary.bytes, NULL) == CL_SUCCESS)
        return binary;
    memory_free(binary.bytes);
    return (gpu_binary){0};
}

static void compile(lw_scope *s, const gpu_session *session, const char *source, gpu_code *code,
                    gpu_binary *binary) {
    cl_int status;
    code->module = cl.clCreateProgramWithSource(session->context, 1, &source, NULL, &status);
    if (check(s, session, "reading a kernel", status)) build(s, session, code);
    if (scope_ok(s)) *binary = binary_of(code->module);
}

static void load(lw_scope *s, const gpu_session *session, gpu_binary binary, gpu_code *code) {
    cl_int status;
    const unsigned char *bytes = (const unsigned char *)binary.bytes;
    code->module = cl.clCreateProgramWithBinary(session->context, 1, &target_of(session)->id,
                                                &binary.size, &bytes, NULL, &status);
    if (check(s, session, "loading a kernel", status)) build(s, session, code);
}

static void unload(const gpu_session *session, gpu_code code) {
    (void)session;
    if (code.function) cl.clReleaseKernel(code.function);
    if (code.module) cl.clReleaseProgram(code.module);
}

static void launch(lw_scope *s, const gpu_session *session, gpu_code code, int64_t group_count,
                   int group_size, int argument_count, const gpu_argument *arguments) {
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < argument_count && status == CL_SUCCESS; i++)
        status =
            cl.clSetKernelArg(code.function, (cl_uint)i, arguments[i].size, arguments[i].value);
    if (!check(s, session, "passing a kernel's arguments", status)) return;
    size_t local = (size_t)group_size, global = (size_t)group_count * local;
    status = cl.clEnqueueNDRangeKernel(session->queue, code.function, 1, NULL, &global, &local, 0,
                                       NULL, NULL);
    if (status == CL_SUCCESS) status = cl.clFlush(session->queue);
    check(s, session, "launching a kernel", status);
}

/* Marks */

static void *mark(lw_scope *s, const gpu_session *session) {
    cl_event event = NULL;
    cl_int status = cl.clEnqueueMarkerWithWaitList(session->queue, 0, NULL, &event);
    if (status == CL_SUCCESS) status = cl.clFlush(session->queue);
    if (check(s, session, "running queued work", status)) return event;
    if (event) cl.clReleaseEvent(event);
    return NULL;
}

static bool has_passed(lw_scope *s, const gpu_session *session, void *event) {
    cl_int progress;
    cl_int status = cl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress,
                                      &progress, NULL);
    if (status == CL_SUCCESS && progress < 0) status = progress;
    return check(s, session, "running queued work", status) && progress == CL_COMPLETE;
}

static void unmark(const gpu_session *session, void *event) {
    (void)session;
    cl.clReleaseEvent(event);
}

const gpu_driver opencl_driver = {
    .name = "opencl",
    .has_endless_queue = true,
    .survey = survey,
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
