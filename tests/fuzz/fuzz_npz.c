#include "fuzz.h"
#include "io/npz.h"

void fuzz(lw_scope *s, const char *bytes, int64_t size) {
    input *source = input_of_bytes(s, bytes, size);
    if (source) fuzz_catalog(s, npz_read(s, source));
}
