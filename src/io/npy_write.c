#include <inttypes.h>
#include <string.h>

#include "base/checked.h"
#include "io/npy.h"

char npy_letter(lw_dtype dtype) {
    if (dtype == LW_BFLOAT16) return 'V'; /* as NumPy writes the bfloat16 of ml_dtypes and JAX */
    switch (dtypes[dtype].kind) {
    case KIND_BOOL: return 'b';
    case KIND_UNSIGNED: return 'u';
    case KIND_SIGNED: return 'i';
    case KIND_FLOAT: return 'f';
    default: return 'c';
    }
}

npy_header npy_make_header(lw_dtype dtype, int rank, const int64_t *shape) {
    enum { PREFIX_BYTES = 10, ALIGNMENT = 64 };
    npy_header header = {.bytes = NPY_MAGIC "\1"};
    char *next = header.bytes + PREFIX_BYTES, *end = header.bytes + sizeof header.bytes;
    next += snprintf(next, (size_t)(end - next),
                     "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                     dtype_size(dtype) == 1 ? '|' : '<', npy_letter(dtype), dtype_size(dtype));
    for (int i = 0; i < rank; i++)
        next += snprintf(next, (size_t)(end - next), "%s%" PRId64, i > 0 ? ", " : "", shape[i]);
    next += snprintf(next, (size_t)(end - next), "%s), }", rank == 1 ? "," : "");

    header.length = (int)round_up(next + 1 - header.bytes, ALIGNMENT);
    memset(next, ' ', (size_t)(header.bytes + header.length - next));
    header.bytes[header.length - 1] = '\n';
    uint16_t text_length = (uint16_t)(header.length - PREFIX_BYTES);
    memcpy(header.bytes + PREFIX_BYTES - sizeof text_length, &text_length, sizeof text_length);
    return header;
}

void npy_write(lw_scope *s, output *out, const file_contents *contents) {
    if (contents->count != 1)
        scope_fail(s, LW_ERROR_VALUE,
                   "a .npy file holds one array, not %d; use .npz or .safetensors",
                   contents->count);
    if (!scope_ok(s) || !array_check_concrete(s, "the array", contents->arrays[0].array)) return;
    lw_array *x = contents->arrays[0].array;
    npy_header header = npy_make_header(x->dtype, x->rank, x->shape);
    output_write(s, out, header.bytes, header.length);
    output_array(s, out, x, NULL);
}
