/* Where random bits come from. Every number here is fixed for good, since users rely on a key
 * giving the same draws in every release. */
#ifndef LANEWISE_OPS_RANDOM_H
#define LANEWISE_OPS_RANDOM_H

#include "lanewise/random.h"
#include "ops/ops.h"

/* Each use of a key has a stream of its own, whose word i is threefry(threefry(key, stream), i). So
 * no draw reveals a derived key, and different draws from one key are unrelated. */
typedef enum {
    STREAM_SPLIT = 0,
    STREAM_FOLD_IN = 1,
    STREAM_UNIFORM = 2,
    STREAM_NORMAL_RADIUS = 3,
    STREAM_NORMAL_ANGLE = 4,
    STREAM_INTEGER = 5,
    STREAM_INTEGER_FRACTION = 6,
    STREAM_BERNOULLI = 7,
    STREAM_PERMUTATION = 8
} random_stream;

/* Whether the scope is good and `key` is one key. Errors name `operation`. */
bool key_check(lw_scope *s, const char *operation, const lw_array *key);

/* The first words of a stream, as uint64 in row-major order. No two are equal. */
lw_array *random_words(lw_scope *s, lw_array *key, random_stream stream, int rank,
                       const lw_dim *shape);

#endif
