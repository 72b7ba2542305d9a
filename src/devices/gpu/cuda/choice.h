/* Which toolkit compiles for a GPU under a driver. */
#ifndef LANEWISE_DEVICES_GPU_CUDA_CHOICE_H
#define LANEWISE_DEVICES_GPU_CUDA_CHOICE_H

#include "devices/gpu/cuda/toolkits.h"

enum { OLDEST_CUDA_DRIVER = 11000, ANY_CUDA_DRIVER = 999990 };

typedef struct {
    const cuda_toolkit *toolkit; /* NULL if none will do */
    int architecture;
    bool is_ptx; /* for an older architecture, which the driver then translates */
} cuda_target;

/* The newest that gives a CUBIN, or failing that the newest that gives PTX. */
cuda_target cuda_choose(int driver_version, int architecture);

/* Why a toolkit is not the chosen one. */
phrase cuda_why_not(const cuda_toolkit *toolkit, int driver_version, int architecture);
/* What to install when none is chosen. */
phrase cuda_remedy(int driver_version, int architecture);

#endif
