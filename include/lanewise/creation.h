/* Making arrays. */
#ifndef LANEWISE_CREATION_H
#define LANEWISE_CREATION_H

#include "array.h"

/* Numbers written in a formula. Alone they are bool, int64, float64 and complex128; beside an array
 * they do not widen it, so a float32 array times lw_float(s, 0.5) is float32. */
LW_API lw_array *lw_bool(lw_scope *s, bool value);
LW_API lw_array *lw_int(lw_scope *s, int64_t value);
LW_API lw_array *lw_float(lw_scope *s, double value);
LW_API lw_array *lw_complex(lw_scope *s, double real, double imag);

LW_API lw_array *lw_zeros(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape);
LW_API lw_array *lw_ones(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape);
/* The values are unspecified. */
LW_API lw_array *lw_empty(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape);
LW_API lw_array *lw_full(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape,
                         lw_array *value);
/* Ones on the diagonal that lies `offset` places above the main one. */
LW_API lw_array *lw_eye(lw_scope *s, lw_dtype dtype, lw_dim rows, lw_dim columns, lw_dim offset);
/* start, start + step, ... short of stop. The three are scalars with known values. An
 * integer dtype must hold every element. */
LW_API lw_array *lw_arange(lw_scope *s, lw_dtype dtype, lw_array *start, lw_array *stop,
                           lw_array *step);
/* `count` evenly spaced values from one scalar to another. For an integer dtype they are rounded
 * down. */
LW_API lw_array *lw_linspace(lw_scope *s, lw_dtype dtype, lw_array *start, lw_array *stop,
                             lw_dim count, bool endpoint);
/* Coordinate arrays: results[i] has `count` axes, and runs through vectors[i] along axis i. With
 * `cartesian`, the first two axes are swapped. */
LW_API void lw_meshgrid(lw_scope *s, int count, lw_array *const *vectors, bool cartesian,
                        lw_array **results);
/* The matrices with zeros above (tril) or below (triu) the diagonal at `offset`. */
LW_API lw_array *lw_tril(lw_scope *s, lw_array *x, lw_dim offset);
LW_API lw_array *lw_triu(lw_scope *s, lw_array *x, lw_dim offset);

#endif
