#include "devices/cpu/any.h"

#include <string.h>

#include "base/checked.h"
#include "base/parallel.h"

enum { WORTH_A_CALL = 32, PIECE = 64 << 10, ZEROS = 4 << 10 };

typedef struct {
    const port *source;
    bool decisive;
    char *results;
    int64_t piece_count; /* in each item */
} search;

bool is_worth_searching(const port *source) {
    return source->core.rank == 1 && source->core.axes[0].stride == 1 &&
           source->rows >= WORTH_A_CALL;
}

/* The C library's searches are vectorised. Any byte but 0 is true. */
static bool contains(const char *bools, int64_t count, bool wanted) {
    static const char zeros[ZEROS];
    if (!wanted) return memchr(bools, 0, (size_t)count) != NULL;
    for (int64_t done = 0; done < count; done += ZEROS)
        if (memcmp(bools + done, zeros, (size_t)smaller(count - done, ZEROS)) != 0) return true;
    return false;
}

/* Threads may share an item, and only ever write the decisive value. */
static void search_range(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const search *job = context;
    int64_t piece = begin % job->piece_count;
    char *result = job->results + begin / job->piece_count;
    cursor item;
    cursor_seek(&item, &job->source->items, begin / job->piece_count);
    for (int64_t unit = begin; unit < end; unit++) {
        const char *bools = job->source->data + item.offset + piece * PIECE;
        if (__atomic_load_n(result, __ATOMIC_RELAXED) != job->decisive &&
            contains(bools, smaller(PIECE, job->source->rows - piece * PIECE), job->decisive))
            __atomic_store_n(result, job->decisive, __ATOMIC_RELAXED);
        if (++piece < job->piece_count) continue;
        piece = 0;
        result++;
        cursor_advance(&item, 1);
    }
}

void search_for(lw_scope *s, bool decisive, const port *source, char *results) {
    int64_t item_count = layout_size(&source->items);
    /* Most searches end at once, sooner than a thread could wake. */
    if (item_count == 1 && contains(source->data, smaller(source->rows, ZEROS), decisive)) {
        *results = (char)decisive;
        return;
    }
    memset(results, !decisive, (size_t)item_count);
    search job = {source, decisive, results, divide_up(source->rows, PIECE)};
    double nanoseconds = 5 + 0.015 * (double)smaller(source->rows, PIECE);
    parallel_run(s, &(parallel_loop){.count = item_count * job.piece_count,
                                     .unit_nanoseconds = nanoseconds,
                                     .run = search_range,
                                     .context = &job});
}
