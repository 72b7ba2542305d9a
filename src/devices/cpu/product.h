/* The ways to multiply matrices. Our own three add up a sum of at most PRODUCT_DEPTH reals in the
 * same order, and give the same NaN, so the choice among them does not change its bits. */
#ifndef LANEWISE_DEVICES_CPU_PRODUCT_H
#define LANEWISE_DEVICES_CPU_PRODUCT_H

#include "devices/cpu/run.h"

enum { PRODUCT_DEPTH = 256 };

/* Rough costs in nanoseconds, for choosing: a multiply-add of vectors, one of integers in a short
 * loop, and an element packed. */
#define VECTOR_COST 0.15
#define SCALAR_COST 0.4
#define PACKING_COST 0.08

/* Cuts the product into blocks that fit in cache, and packs each. It serves every dtype, size and
 * layout. Returns false, having done nothing, if that would take longer than `nanoseconds`. */
bool multiply_in_blocks(lw_scope *s, const cpu_job *job, double nanoseconds);

/* Returns false, having done nothing, unless BLAS is faster and can read the operands in place. */
bool multiply_by_blas(lw_scope *s, const cpu_job *job);

#endif
