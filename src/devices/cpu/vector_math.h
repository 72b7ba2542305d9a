/* Elementary functions of whole vectors, from glibc's libmvec. It is opened at run time, because
 * older versions lack some functions and other C libraries have none. */
#ifndef LANEWISE_DEVICES_CPU_VECTOR_MATH_H
#define LANEWISE_DEVICES_CPU_VECTOR_MATH_H

#include "devices/cpu/isa.h"

/* The function for the loop table's map_vectors, or NULL where its own loop must serve. The first
 * time that this slows down a large `element_count`, it gives a warning. */
vector_function vector_math_find(const instruction_set *isa, lw_dtype dtype, scalar_op op,
                                 int64_t element_count);

/* Whether the operation costs several times what arithmetic does. */
bool is_elementary(scalar_op op);

#endif
