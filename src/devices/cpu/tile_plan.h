/* A region made ready for one run: its kernels chosen, and its tile sized and laid out. */
#ifndef LANEWISE_DEVICES_CPU_TILE_PLAN_H
#define LANEWISE_DEVICES_CPU_TILE_PLAN_H

#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/lane_choice.h"

typedef struct {
    const region_step *step;
    map_loop loop;           /* for a map, a conversion or a fold */
    vector_function vectors; /* preferred to the loop, where there is one */
    int64_t term_count;      /* for a fold */
    lane_choice lanes;       /* for a lane kernel */
    /* Where there is a chain, it does this step and the next few, on whole blocks. */
    const chain_link *chain;
    int span; /* how many steps that is, or else 1 */
} planned_step;

/* A band's pitch is a multiple of the step, which fills whole vectors. The width is no power of
 * two, since its rows would then share a few sets of the cache. */
enum { BAND_STEP = 16, BAND_WIDTH = 15 * BAND_STEP };

/* An input that lies across the last axis of the batch. A band of it, several rows of the batch by
 * one tile, is transposed at a time. */
typedef struct {
    port
        source; /* its items are the last axis, and its core is the one before; no data if unused */
    int64_t offset; /* of the band in a thread's scratch */
} crossing;

/* An array whose tiles follow one another in memory. It is touched only once in a tile, and memory
 * would idle during the rest, so each step first asks for a share of what the next tile will need.
 */
typedef struct {
    int port, slot_number;
    int64_t distance, share; /* in bytes: to the next tile, and for each step */
} lookahead;

typedef struct {
    cpu_job job;
    bool is_elementwise; /* every core is a scalar */
    bool is_row_wise;    /* a tile is one item, whose long cores are worked on where they lie */
    bool keeps_shared;   /* the inputs that were expected to be shared are */
    planned_step *steps, *varying, *end; /* the shared steps come first, then those that vary */
    port *ports;                         /* the inputs, then the outputs */
    int64_t group_size;                  /* a tile's pitch is a multiple of this */
    int64_t tile_size;                   /* in items */
    /* No tile straddles two rows of this many items, so those that are adjacent stay in place. */
    int64_t row_length;
    crossing *crossings; /* one for each input; NULL if none lies across */
    int64_t band_rows;
    bool is_streamed;    /* one chain needs no tiles, since each array is shared or is one run */
    void (*drain)(void); /* to call after a range of tiles, if a chain bypasses the caches */
    lookahead *lookaheads;
    int lookahead_count;
    /* A thread's scratch is a tile_state, the slots' rows, the bands, and the lane kernels' share.
     */
    int64_t slots_offset, kernel_offset, scratch_size;
    double item_nanoseconds;
    bool has_lanes, calls_lapack;
    bool has_slow_kernel; /* one group could take long enough to delay a cancellation */
} tile_plan;

enum { BEYOND_CACHE = 1 << 20 }; /* bytes of traffic, from which it pays to ask for memory ahead */

/* The bytes that pass through the caches along with an array whose items are this large. */
static inline int64_t traffic_with(const tile_plan *plan, int64_t item_bytes) {
    return larger(item_bytes * plan->job.item_count, plan->job.company_bytes);
}

static inline const slot *port_slot(const region *r, int i) {
    return i < r->input_count ? r->inputs[i] : r->outputs[i - r->input_count];
}

/* What a thread remembers between tiles. */
typedef struct {
    int64_t first_item, pitch, longest_pitch;
    char *rows[]; /* where each slot is, which for a plain run of memory is the array itself */
} tile_state;

bool tile_plan_make(lw_scope *s, const cpu_job *job, tile_plan *plan);
/* The loop that carries it out, which borrows the plan. */
parallel_loop loop_over_tiles(const tile_plan *plan);

#endif
