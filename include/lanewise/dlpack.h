/* Sharing memory with other libraries through DLPack 1, on the CPU or a CUDA device. */
#ifndef LANEWISE_DLPACK_H
#define LANEWISE_DLPACK_H

#include "array.h"

struct DLManagedTensorVersioned; /* from DLPack's own header */

/* Takes over `tensor`: its deleter is called exactly once, also if this call fails. */
LW_API lw_array *lw_from_dlpack(lw_scope *s, struct DLManagedTensorVersioned *tensor);
/* A read-only tensor that shares the array's memory, or NULL on error. The caller calls its
 * deleter. */
LW_API struct DLManagedTensorVersioned *lw_to_dlpack(lw_scope *s, lw_array *x);

/* On a CUDA device, the two above take the other library to be working on the default stream. These
 * name its stream as DLPack does: a CUstream, 1 for the default, 2 for the thread's default, or -1
 * if no ordering is needed. The receiver's stream waits for the giver's, and the host does not. */
LW_API lw_array *lw_from_dlpack_on_stream(lw_scope *s, struct DLManagedTensorVersioned *tensor,
                                          intptr_t stream);
LW_API struct DLManagedTensorVersioned *lw_to_dlpack_on_stream(lw_scope *s, lw_array *x,
                                                               intptr_t stream);

#endif
