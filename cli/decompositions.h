/* What `lanewise linalg` can compute. Results and defaults are those of lw.linalg. */
#ifndef LANEWISE_CLI_DECOMPOSITIONS_H
#define LANEWISE_CLI_DECOMPOSITIONS_H

#include "lanewise/linalg.h"

enum { MOST_FACTORS = 3 };

typedef struct {
    lw_array *items[MOST_FACTORS];
} factors;

typedef struct {
    lw_array *a;
    bool is_varied;
    lw_linalg_options *options;
} problem;

typedef struct {
    const char *name;
    factors (*compute)(lw_scope *s, problem p);
    const char *results[MOST_FACTORS];
    const char *variant; /* the one flag that it takes, or NULL */
    /* At most how many arrays like the largest of an item's are in memory at once, with the
     * kernels' scratch. They are measured, and rounded up. */
    int copies;
    bool takes_polynomials;
} decomposition;

/* It ends at a NULL name. */
extern const decomposition decompositions[];

#endif
