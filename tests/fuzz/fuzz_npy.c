#include "fuzz.h"
#include "io/npy.h"

void fuzz(lw_scope *s, const char *bytes, int64_t size) {
    input *source = input_of_bytes(s, bytes, size);
    if (source) fuzz_catalog(s, npy_read(s, source));
}
