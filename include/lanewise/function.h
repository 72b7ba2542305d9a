/* Functions from arrays to arrays, which transforms take and return. */
#ifndef LANEWISE_FUNCTION_H
#define LANEWISE_FUNCTION_H

#include "array.h"

typedef struct lw_function lw_function;

/* Computes `out` from `in` by calls on `s`. Under a transform the inputs are traced: they have
 * shapes and dtypes but no values, and must not be used after the callback returns. */
typedef void (*lw_callback)(lw_scope *s, lw_array *const *in, lw_array **out, void *user);

/* `release(user)`, unless NULL, is called exactly once when the function is no longer needed, also
 * if this call fails. */
LW_API lw_function *lw_function_new(lw_scope *s, lw_callback callback, int input_count,
                                    int output_count, void *user, void (*release)(void *user));
/* Both are 0 for NULL, and for what a failed call returned. */
LW_API int lw_function_input_count(const lw_function *f);
LW_API int lw_function_output_count(const lw_function *f);

/* The counts must be the function's own. On error every output is a placeholder. */
LW_API void lw_call(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs,
                    int output_count, lw_array **outputs);

#endif
