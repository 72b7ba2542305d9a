/* "Any" and "all" as searches, which stop at the first bool that settles them. */
#ifndef LANEWISE_DEVICES_CPU_ANY_H
#define LANEWISE_DEVICES_CPU_ANY_H

#include "devices/cpu/run.h"

/* Whether the bools of each item are one long run of adjacent memory. */
bool is_worth_searching(const port *source);

/* Each item's result is `decisive` if it holds that value, and else the opposite. */
void search_for(lw_scope *s, bool decisive, const port *source, char *results);

#endif
