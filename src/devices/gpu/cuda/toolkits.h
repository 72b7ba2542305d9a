/* The CUDA toolkits on this machine. To us a toolkit is an NVRTC library, and what lies beside it.
 * Versions are 1000·major + 10·minor, and an architecture such as sm_75 is 75. */
#ifndef LANEWISE_DEVICES_GPU_CUDA_TOOLKITS_H
#define LANEWISE_DEVICES_GPU_CUDA_TOOLKITS_H

#include <stdbool.h>

#include "base/text.h"

enum { MOST_TOOLKITS = 32, MOST_ARCHITECTURES = 64, TOOLKIT_PATH_ROOM = 512 };

typedef struct {
    char path[TOOLKIT_PATH_ROOM]; /* of NVRTC, with links resolved */
    const char *origin;           /* such as "CUDA_HOME" or "pip" */
    phrase fault;                 /* why it cannot be loaded, in which case the rest is zero */
    int version, architecture_count;
    int architectures[MOST_ARCHITECTURES]; /* ascending */
} cuda_toolkit;

typedef struct {
    int count;
    cuda_toolkit items[MOST_TOOLKITS];
} toolkit_list;

/* Where an interpreter that embeds the library keeps its packages, separated by colons. The text
 * must last, and be given before the search. */
void cuda_set_package_folders(const char *folders);

/* Every toolkit, in the order found. The search is made once. */
const toolkit_list *cuda_toolkits(void);

static inline int cuda_major(int version) { return version / 1000; }
static inline int cuda_minor(int version) { return version % 1000 / 10; }

#endif
