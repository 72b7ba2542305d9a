/* Keys, and the streams of words that they stand for. */
#include "ops/random.h"
#include "ops/unchanged.h"

#include "ops/elementwise.h"

/* For each key, a bijection of the counters. Both are uint64. */
const primitive threefry_primitive = {
    ELEMENTWISE("threefry", 2, OP_THREEFRY, KIND_UNSIGNED, GIVES_SAME)};

static lw_array *threefry(lw_scope *s, lw_array *key, lw_array *counters) {
    return apply(s, &threefry_primitive, NULL,
                 (lw_array *[]){key, lw_astype(s, counters, LW_UINT64)});
}

static lw_array *words_at(lw_scope *s, lw_array *key, random_stream stream, lw_array *positions) {
    return threefry(s, threefry(s, key, lw_int(s, stream)), positions);
}

lw_array *random_words(lw_scope *s, lw_array *key, random_stream stream, int rank,
                       const lw_dim *shape) {
    size_t mark = lw_scope_mark(s);
    lw_array *counters = iota_on(s, shape_size(s, rank, shape), key->device);
    lw_array *positions = lw_reshape(s, counters, rank, shape);
    return keep_only(s, mark, words_at(s, key, stream, positions));
}

bool key_check(lw_scope *s, const char *operation, const lw_array *key) {
    if (!array_check(s, operation, key)) return false;
    if (key->dtype != LW_UINT64 || key->is_literal)
        scope_fail(s, LW_ERROR_TYPE,
                   "%s: a key is a uint64 array, but this is %s; make one with random.key(seed)",
                   operation, key->is_literal ? "a plain number" : lw_dtype_name(key->dtype));
    if (key->rank > 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: needs one key, but the shape is %s; index the keys, or use vmap over them",
                   operation, array_shape_phrase(key).chars);
    return scope_ok(s);
}

lw_array *lw_random_key(lw_scope *s, lw_array *seed) {
    if (!array_check(s, "random.key", seed) ||
        !dtype_check(s, "random.key", seed->dtype, KINDS_INTEGER))
        return poison;
    if (seed->rank > 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "random.key: needs one seed, but the shape is %s; for many keys, split one",
                   array_shape_phrase(seed).chars);
    return unchanged(s, lw_astype(s, seed, LW_UINT64));
}

lw_array *lw_random_split(lw_scope *s, lw_array *key, lw_dim count) {
    if (!key_check(s, "random.split", key) || !shape_check(s, "random.split", 1, &count))
        return poison;
    return random_words(s, key, STREAM_SPLIT, 1, &count);
}

lw_array *lw_random_fold_in(lw_scope *s, lw_array *key, lw_array *data) {
    if (!key_check(s, "random.fold_in", key) || !array_check(s, "random.fold_in", data) ||
        !dtype_check(s, "random.fold_in", data->dtype, KINDS_INTEGER))
        return poison;
    return words_at(s, key, STREAM_FOLD_IN, data);
}
