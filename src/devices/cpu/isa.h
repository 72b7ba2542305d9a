/* The instruction sets that the kernels are built for, and the choice among them. */
#ifndef LANEWISE_DEVICES_CPU_ISA_H
#define LANEWISE_DEVICES_CPU_ISA_H

#include "kernels/chain.h"
#include "kernels/lane_table.h"
#include "kernels/loop_table.h"
#include "kernels/pack_table.h"

typedef struct {
    const char *name;
    bool (*is_supported)(void);
    const lane_table *lanes[DTYPE_COUNT];        /* NULL for a dtype without lane kernels */
    const lane_table *single_lanes[DTYPE_COUNT]; /* of width 1, and with the same bits */
    const loop_table *loops[DTYPE_COUNT];
    const pack_table *pack;
    char vector_abi; /* its letter in the names of the system's vector functions, or 0 */
    const chain_kernel *chains[DTYPE_COUNT]; /* only where vectors are wide enough to gain */
} instruction_set;

/* Width 1, which every processor has. */
extern const instruction_set scalar_isa;

/* Those that this processor has, best first; NULL past the last. */
const instruction_set *isa_available(int index);

/* The one named by LANEWISE_ISA, or else the best. Naming one that is not available is an error. */
const instruction_set *isa_current(lw_scope *s);
/* Switches the whole process, so that tests can visit each. */
void isa_select(lw_scope *s, const char *name);

#endif
