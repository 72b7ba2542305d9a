#include "fuzz.h"
#include "io/safetensors.h"

void fuzz(lw_scope *s, const char *bytes, int64_t size) {
    input *source = input_of_bytes(s, bytes, size);
    if (source) fuzz_catalog(s, safetensors_read(s, source));
}
