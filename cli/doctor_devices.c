#include <math.h>
#include <stdio.h>
#include <string.h>

#include "devices/gpu/cuda/choice.h"
#include "devices/gpu/driver.h"
#include "devices/gpu/libraries/libraries.h"
#include "doctor.h"
#include "lanewise/lanewise.h"

static void report_version(report *r, const char *key, int version) {
    phrase text = {0};
    if (version) phrase_append(&text, "%d.%d", cuda_major(version), cuda_minor(version));
    report_text(r, key, "%s", text.chars);
}

static void report_driver(report *r, const gpu_survey *found) {
    report_text(r, "driver", "%s", *found->path ? found->path : found->is_faulty ? "" : "none");
    report_number(r, "count", found->count);
    if (found->is_faulty)
        report_finding(r, FINDING_ERROR, "%s", found->reason);
    else if (found->count == 0)
        report_text(r, "why_none", "%s", found->reason);
}

static void report_toolkit(report *r, const cuda_toolkit *toolkit, const gpu_survey *found) {
    report_group(r, NULL);
    report_text(r, "nvrtc", "%s", toolkit->path);
    report_text(r, "found_by", "%s", toolkit->origin);
    report_version(r, "version", toolkit->version);
    if (toolkit->fault.length)
        report_finding(r, FINDING_WARNING, "%s is of no use, as %s; reinstall or remove it",
                       toolkit->path, toolkit->fault.chars);
    else
        report_text(r, "architectures", "sm_%d to sm_%d", toolkit->architectures[0],
                    toolkit->architectures[toolkit->architecture_count - 1]);
    for (int i = 0; i < found->count; i++) {
        const gpu_description *gpu = &found->devices[i];
        cuda_target chosen = cuda_choose(found->version, gpu->architecture);
        if (chosen.toolkit == toolkit)
            report_text(r, gpu->limits.name, chosen.is_ptx ? "used, through PTX" : "used");
        else
            report_text(r, gpu->limits.name, "not used: %s",
                        cuda_why_not(toolkit, found->version, gpu->architecture).chars);
    }
    report_close(r);
}

/* The eigenvalues of [[k, 1], [1, k]] are k − 1 and k + 1. */
static void self_test(lw_scope *s, const char *name) {
    enum { COUNT = 100 };
    float matrices[COUNT][4], values[COUNT][2] = {{0}};
    for (int k = 0; k < COUNT; k++)
        memcpy(matrices[k], (float[]){(float)k, 1, 1, (float)k}, sizeof matrices[k]);
    lw_array *a = lw_array_copy_from(s, matrices, LW_FLOAT32, 3, (int64_t[]){COUNT, 2, 2});
    lw_array *w = lw_eigvalsh(s, lw_to_device(s, a, name), NULL);
    lw_array_copy_to(s, w, values, sizeof values);
    for (int k = 0; k < COUNT; k++)
        if (!(fabsf(values[k][0] - (float)(k - 1)) + fabsf(values[k][1] - (float)(k + 1)) < 1e-4f))
            scope_fail(s, LW_ERROR_DEVICE,
                       "%s computes wrong eigenvalues; update its driver, and send this report to "
                       "Lanewise's maintainers",
                       name);
}

static void report_libraries(report *r, const char *name) {
    lw_scope *s = lw_scope_new();
    const device *d = gpu_open(s, name);
    for (library_id id = 0; d && id < LIBRARY_COUNT; id++)
        report_text(r, library_name(id), "%s", library_of(s, d, id)->account.chars);
    lw_scope_free(s);
}

static void report_device(report *r, const char *name, const gpu_description *gpu) {
    report_group(r, NULL);
    report_text(r, "name", "%s", name);
    if (gpu) {
        report_text(r, "model", "%s", gpu->model);
        report_text(r, "version", "%s", gpu->version);
        report_number(r, "memory_bytes", gpu->limits.memory_bytes);
        report_number(r, "compute_units", gpu->limits.compute_units);
        report_flag(r, "float64", gpu->limits.has_float64);
    }
    fflush(stdout);
    lw_scope *s = lw_scope_new();
    self_test(s, name);
    report_text(r, "self_test", scope_ok(s) ? "passed" : "failed");
    if (!scope_ok(s)) report_finding(r, FINDING_ERROR, "%s", lw_scope_message(s));
    lw_scope_free(s);
    if (gpu && gpu->limits.kind == DEVICE_CUDA) report_libraries(r, name);
    report_close(r);
}

void examine_devices(report *r) {
    report_group(r, "cuda");
    const gpu_survey *cuda = gpu_survey_of(DEVICE_CUDA);
    report_driver(r, cuda);
    if (*cuda->path) report_version(r, "version", cuda->version);
    report_list(r, "toolkits");
    const toolkit_list *toolkits = cuda_toolkits();
    for (int i = 0; i < toolkits->count; i++) report_toolkit(r, &toolkits->items[i], cuda);
    report_close(r);
    report_close(r);

    report_group(r, "opencl");
    report_driver(r, gpu_survey_of(DEVICE_OPENCL));
    report_close(r);

    report_list(r, "devices");
    report_device(r, "cpu", NULL);
    for (int kind = 0; kind < DEVICE_KIND_COUNT; kind++) {
        const gpu_survey *found = gpu_survey_of((device_kind)kind);
        for (int i = 0; i < found->count; i++)
            report_device(r, found->devices[i].limits.name, &found->devices[i]);
    }
    report_close(r);
}
