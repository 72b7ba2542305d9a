#include "io/program/format.h"

#include <inttypes.h>

#include "io/crc32.h"

const char *const part_keys[PART_COUNT] = {
    [PART_VERSION] = "lanewise.program", [PART_SIGNATURE] = "lanewise.signature",
    [PART_GROUPS] = "lanewise.groups",   [PART_ARRAYS] = "lanewise.arrays",
    [PART_SIZES] = "lanewise.sizes",     [PART_GRAPHS] = "lanewise.graphs",
    [PART_TREES] = "lanewise.trees",     [PART_CHECKSUM] = "lanewise.checksum"};

phrase checksum_of_parts(const char *const *parts) {
    uint32_t crc = 0;
    for (int i = 0; i < PART_CHECKSUM; i++)
        crc = crc32_update(crc, parts[i], (int64_t)strlen(parts[i]));
    phrase text = {0};
    phrase_append(&text, "%08" PRIx32, crc);
    return text;
}

phrase sample_name(int sample, const char *side, int index) {
    phrase name = {0};
    phrase_append(&name, RESERVED_PREFIX "sample.%d.%s.%d", sample, side, index);
    return name;
}
