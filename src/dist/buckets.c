#include "dist/buckets.h"

#include "dist/collective.h"

/* Large enough to hide a message's latency, and small enough that a model fills several. */
enum { BUCKET_BYTES = 1 << 20 };

static lw_dtype summed_as(const lw_array *x) {
    return dtype_is(x->dtype, KINDS_INTEGER) ? LW_INT64 : dtype_computed(x->dtype);
}

/* A bucket for array `first`, and those after it that are summed alike and still fit. Their places
 * in it become their sums. Returns the end of that range. */
static int lay_out(lw_scope *s, array_list like, int first, array_list sums, lw_array **bucket) {
    lw_dtype dtype = summed_as(like.items[first]);
    int64_t size = array_size(like.items[first]);
    int end = first + 1;
    for (; end < like.count; end++) {
        if (summed_as(like.items[end]) != dtype) continue;
        if (array_size(like.items[end]) > BUCKET_BYTES / dtype_size(dtype) - size) break;
        size += array_size(like.items[end]);
    }
    *bucket = host_array(s, dtype, 1, &size);
    int64_t offset = 0;
    for (int i = first; i < end; i++) {
        const lw_array *x = like.items[i];
        if (summed_as(x) != dtype) continue;
        lw_array *place = slice_axis(s, *bucket, 0, offset, array_size(x), 1);
        sums.items[i] = lw_reshape(s, place, x->rank, x->shape);
        offset += array_size(x);
    }
    return end;
}

array_list sum_in_buckets(lw_scope *s, array_list like, term_maker make, const void *context) {
    array_list sums = list_new(s, like.count);
    for (int first = 0; first < sums.count && scope_ok(s); first++) {
        if (sums.items[first]) continue;
        lw_array *bucket;
        int end = lay_out(s, like, first, sums, &bucket);
        size_t mark = lw_scope_mark(s);
        for (int i = first; i < end && scope_ok(s); i++) {
            if (summed_as(like.items[i]) != bucket->dtype) continue;
            copy_to_host(s, make(s, i, context), sums.items[i]);
            lw_scope_rewind(s, mark, NULL, 0);
            exchange_advance(s);
        }
        exchange_sum(s, bucket);
    }
    exchange_wait(s);
    return scope_ok(s) ? sums : empty_list;
}
