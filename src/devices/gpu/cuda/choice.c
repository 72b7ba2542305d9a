#include "devices/gpu/cuda/choice.h"

/* A CUBIN runs under any driver of its major version or later. PTX needs a driver that is at least
 * as new as its compiler, minor version included. */
static cuda_target judge(const cuda_toolkit *toolkit, int driver, int architecture,
                         phrase *objection) {
    int nearest = 0;
    for (int i = 0; i < toolkit->architecture_count; i++)
        if (toolkit->architectures[i] <= architecture) nearest = toolkit->architectures[i];
    if (toolkit->fault.length)
        *objection = toolkit->fault;
    else if (cuda_major(toolkit->version) > cuda_major(driver))
        phrase_append(objection, "it needs a driver for CUDA %d", cuda_major(toolkit->version));
    else if (!nearest)
        phrase_append(objection, "it serves sm_%d and later", toolkit->architectures[0]);
    else if (nearest != architecture && toolkit->version > driver)
        phrase_append(objection, "it does not know sm_%d, and its PTX is too new for the driver",
                      architecture);
    else
        return (cuda_target){toolkit, nearest, nearest != architecture};
    return (cuda_target){0};
}

static bool is_better(cuda_target a, cuda_target b) {
    if (!a.toolkit || !b.toolkit) return a.toolkit;
    return a.is_ptx != b.is_ptx ? b.is_ptx : a.toolkit->version > b.toolkit->version;
}

cuda_target cuda_choose(int driver_version, int architecture) {
    const toolkit_list *toolkits = cuda_toolkits();
    cuda_target best = {0};
    for (int i = 0; i < toolkits->count; i++) {
        cuda_target each = judge(&toolkits->items[i], driver_version, architecture, &(phrase){0});
        if (is_better(each, best)) best = each;
    }
    return best;
}

phrase cuda_why_not(const cuda_toolkit *toolkit, int driver_version, int architecture) {
    phrase reason = {0};
    cuda_target own = judge(toolkit, driver_version, architecture, &reason);
    cuda_target chosen = cuda_choose(driver_version, architecture);
    if (!own.toolkit || !chosen.toolkit) return reason;
    if (own.is_ptx && !chosen.is_ptx)
        phrase_append(&reason, "it does not know sm_%d", architecture);
    else if (toolkit->version < chosen.toolkit->version)
        phrase_append(&reason, "a newer one serves");
    else
        phrase_append(&reason, "the same version was found earlier");
    return reason;
}

/* NVRTC 13 begins at sm_75, 12 at sm_50, and 11 at sm_35. */
phrase cuda_remedy(int driver_version, int architecture) {
    int newest = architecture >= 75 ? 13 : architecture >= 50 ? 12 : 11;
    int major = cuda_major(driver_version) < newest ? cuda_major(driver_version) : newest;
    phrase remedy = {0};
    if (architecture < 35)
        phrase_append(&remedy, "no NVRTC that we can use serves this GPU; try opencl:0");
    else if (major == 13)
        phrase_append(&remedy, "install NVRTC 13: pip install \"nvidia-cuda-nvrtc==13.*\"");
    else
        phrase_append(&remedy, "install NVRTC %d: pip install nvidia-cuda-nvrtc-cu%d", major,
                      major);
    return remedy;
}
