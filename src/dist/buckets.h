/* Summing many arrays over the ranks in few messages. */
#ifndef LANEWISE_DIST_BUCKETS_H
#define LANEWISE_DIST_BUCKETS_H

#include "array/list.h"

/* Gives this rank's term of sum number `index`. */
typedef lw_array *(*term_maker)(lw_scope *s, int index, const void *context);

/* Within an open exchange: sums on the host with the shapes of `like`, in the dtypes that its
 * elements are added in. Each term is made only when its bucket is being filled, while the buckets
 * before it travel. */
array_list sum_in_buckets(lw_scope *s, array_list like, term_maker make, const void *context);

#endif
