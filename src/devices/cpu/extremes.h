/* A shortcut for the max and min of long runs of numbers, which a fold would read and write. */
#ifndef LANEWISE_DEVICES_CPU_EXTREMES_H
#define LANEWISE_DEVICES_CPU_EXTREMES_H

#include "devices/cpu/run.h"

/* If the job is such a reduction, replaces `source` by the extremes of its pieces, in the scope. It
 * does not if that could change the bits of a result. */
void narrow_to_extremes(lw_scope *s, const cpu_job *job, port *source);

#endif
