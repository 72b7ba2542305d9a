/* NVIDIA's driver library, once the survey has found a device. */
#ifndef LANEWISE_DEVICES_GPU_CUDA_LIBRARY_H
#define LANEWISE_DEVICES_GPU_CUDA_LIBRARY_H

#include "base/text.h"
#include "devices/gpu/cuda/api.h"
#include "devices/gpu/driver.h"
#include "devices/gpu/shared_library.h"

CUDA_TYPES(DECLARE_TYPE)
enum { CUDA_CONSTANTS(DECLARE_CONSTANT) };
typedef struct {
    CUDA_FUNCTIONS(DECLARE_FUNCTION)
} cuda_functions;

extern cuda_functions cu;

void cuda_survey(gpu_survey *found);

/* Such as "error 2, CUDA_ERROR_OUT_OF_MEMORY". */
phrase cuda_error_phrase(CUresult code);
/* What to do about an error while the driver or a device is starting. */
const char *cuda_start_remedy(CUresult code);

#endif
