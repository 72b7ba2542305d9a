/* Every primitive, for whatever must find one by name or visit them all. Nothing else reads it. */
#ifndef LANEWISE_REGISTRY_H
#define LANEWISE_REGISTRY_H

#include "graph/primitive.h"

/* Ends at NULL. */
extern const primitive *const registry[];

#endif
