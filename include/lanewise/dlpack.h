/* Sharing memory with other libraries through DLPack 1. */
#ifndef LANEWISE_DLPACK_H
#define LANEWISE_DLPACK_H

#include "array.h"

struct DLManagedTensorVersioned; /* from DLPack's own header */

/* Takes over `tensor`: its deleter is called exactly once, also if this call fails. */
LW_API lw_array *lw_from_dlpack(lw_scope *s, struct DLManagedTensorVersioned *tensor);
/* A read-only tensor that shares the array's memory, or NULL on error. The caller calls its
 * deleter. */
LW_API struct DLManagedTensorVersioned *lw_to_dlpack(lw_scope *s, lw_array *x);

#endif
