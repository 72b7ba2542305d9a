/* Printing the body of a region's kernel. Slot 3 is the array v3, the buffer of port 2 is b2, and
 * the numbers that come at run time are WORD(0) and on. */
#ifndef LANEWISE_DEVICES_GPU_ITEMS_PRINTER_H
#define LANEWISE_DEVICES_GPU_ITEMS_PRINTER_H

#include "devices/gpu/items/plan.h"
#include "devices/gpu/items/ports.h"
#include "devices/gpu/source.h"

/* OpenCL promises 1 KB of parameters, which is 128 pointers or words. The ports from MOST_BUFFERS
 * on share one buffer. */
enum { MOST_PARAMETERS = 128, MOST_BUFFERS = 96 };

typedef struct {
    const item_plan *plan;
    const gpu_job *job;
    joint_batch batch;
    writer body, words;
    int64_t stage_bytes; /* of local memory, for each thread */
    /* Within a group: what has been done to the slots since the last barrier. */
    enum { NOTHING, OWN_ROWS, ANY_ROWS } touched;
} printer;

/* The element of a slot whose row is an expression. */
phrase row_of(const printer *p, const slot *value, const char *row);

/* The head of a loop of `row` up to `count`, for one statement. Within a group the threads share
 * it, and `keeps_rows` promises that each touches only that row of any whole slot. */
void print_loop(printer *p, int64_t count, bool keeps_rows);

/* The axes of the batch, as i0 and on, from `position`. */
void print_indices(printer *p);
/* Loads an input or stores an output. */
void print_port(printer *p, int port);

void print_step(printer *p, const region_step *step);
/* The suffix of the instance of its text. */
phrase lane_suffix(const region_step *lanes);

#endif
