/* One lane kernel behind the interface of the CPU device. This file is included once for each text.
 * KERNEL_TEXT names the text, which defines the functions KERNEL and KERNEL_scratch_size, and the
 * result is KERNEL_entry. */
#include "kernels/lane_table.h"
#include "kernels/lanes/lane.h"

/* With its whole text inlined, the entry point keeps lanes in registers and strides constant. Clang
 * flattens only one level of calls, and has to be told about the others. A debug build keeps them
 * all. */
#ifndef NDEBUG
#    define FLATTENED
#    include KERNEL_TEXT
#elif defined(__clang__)
#    define FLATTENED
/* The region is empty if an earlier text has included this one. */
#    pragma clang diagnostic ignored "-Wpragma-clang-attribute"
#    pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#    include KERNEL_TEXT
#    pragma clang attribute pop
#else
#    define FLATTENED __attribute__((flatten))
#    include KERNEL_TEXT
#endif

#define JOIN(text, suffix) text##_##suffix
#define OWN(text, suffix) JOIN(text, suffix)

static size_t OWN(KERNEL, measure)(const lane_problem *problem) {
    return OWN(KERNEL, scratch_size)(*problem);
}

FLATTENED static void OWN(KERNEL, run)(const lane_problem *problem, const lane_group *group) {
    argument_list io = {.pitch = group->pitch};
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++) io.data[i] = group->arguments[i];
    workspace work = {group->scratch, {group->should_stop, group->context, false}};
    KERNEL(*problem, &io, &work);
}

static const lane_kernel OWN(KERNEL, entry) = {OWN(KERNEL, measure), OWN(KERNEL, run)};

#undef KERNEL
#undef KERNEL_TEXT
