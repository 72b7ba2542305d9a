/* What docs/program-format.md promises. Nothing here may change for a version that was released. */
#ifndef LANEWISE_IO_PROGRAM_FORMAT_H
#define LANEWISE_IO_PROGRAM_FORMAT_H

#include <string.h>

#include "io/safetensors.h"

enum {
    NEWEST_VERSION = 1,
    DEEPEST_GRAPHS = 64,        /* within one another, rules included */
    MOST_GRAPH_PARTS = 1 << 23, /* values in the file; and nodes, with bodies counted at each use */
    MOST_SIZE_TERMS = 1 << 22,  /* that working out the table of sizes may take */
    MOST_GROUPS = 1 << 10,
    LARGEST_CHECKED = 1 << 20 /* bytes of an array whose checksum is tested at once */
};

/* The header's metadata. The checksum covers the parts before it, in this order. */
typedef enum {
    PART_VERSION,
    PART_SIGNATURE,
    PART_GROUPS,
    PART_ARRAYS,
    PART_SIZES,
    PART_GRAPHS,
    PART_TREES,
    PART_CHECKSUM,
    PART_COUNT
} program_part;

extern const char *const part_keys[PART_COUNT];

/* The text of PART_CHECKSUM. */
phrase checksum_of_parts(const char *const *parts);

/* The arrays that are not weights have such names. */
#define RESERVED_PREFIX "lanewise."
#define CONSTANT_PREFIX RESERVED_PREFIX "constant."

static inline bool is_reserved_name(const char *name) {
    return strncmp(name, RESERVED_PREFIX, strlen(RESERVED_PREFIX)) == 0;
}

/* The name of one array of a sample. `side` is "input" or "output". */
phrase sample_name(int sample, const char *side, int index);

#endif
