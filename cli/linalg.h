/* `lanewise linalg`: a decomposition of each matrix in a file, a part of the batch at a time. */
#ifndef LANEWISE_CLI_LINALG_H
#define LANEWISE_CLI_LINALG_H

#include "decompositions.h"

typedef struct {
    const decomposition *method;
    bool is_varied;
    const char *input_path, *output_path;
    int64_t memory; /* the most bytes of arrays at any time */
} linalg_job;

/* Says on standard error how many matrices failed, if any did. That is not an error. */
void linalg_run(lw_scope *s, const linalg_job *job);

#endif
