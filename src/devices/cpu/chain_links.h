/* Turning steps of plain arithmetic into the links of a chain. */
#ifndef LANEWISE_DEVICES_CPU_CHAIN_LINKS_H
#define LANEWISE_DEVICES_CPU_CHAIN_LINKS_H

#include "devices/cpu/tile_plan.h"

enum { MOST_CHAINED_SLOTS = 128 };

/* What a slot is to a chain. */
typedef struct {
    enum { INTERMEDIATE, PORT, UNCACHED_OUTPUT, NUMBER } kind;
    int number_row; /* the slot whose first element is a NUMBER's value */
} slot_role;

/* Memory to ask for, this far past the block of a slot that is being worked on. */
typedef struct {
    int row, bytes_ahead;
} chain_request;

typedef struct {
    slot_role roles[MOST_CHAINED_SLOTS]; /* by number */
    /* With every array in place, one block of each intermediate result is all that a tile needs. */
    bool is_streamed;
    chain_request requests[MOST_CHAINED_SLOTS];
    int request_count;
} chain_setting;

bool can_be_a_link(const region_step *step, lw_dtype dtype);

/* Each step can be a link, or else fills a NUMBER and needs none. The last must be a link. */
const chain_link *links_for(lw_scope *s, arena *memory, const chain_setting *setting,
                            const planned_step *steps, int count);

#endif
