/* A stable argsort.
 *
 * What moves is one word per element: as many of its key's leading bits as fit above its position.
 * Words are all different, so stability is free. Those few that tie because bits were dropped are
 * sorted again by the dropped bits. */
#include "base/block.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/run.h"

enum {
    DIGIT_BITS = 11,
    BUCKETS = 1 << DIGIT_BITS,
    WORD_BITS = 63,       /* so that words sort as int64 */
    WORTH_A_LOOK = 64,    /* to see if they are in order already */
    CHUNK = 1 << 15,      /* of a long list, for one thread at a time */
    LONG_LIST = 4 * CHUNK /* shared among threads */
};

static inline int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }
static inline uint64_t low_bits(uint64_t x, int count) { return x & ~(UINT64_MAX << count); }

/* How to make words of one list's keys. */
typedef struct {
    const uint64_t *keys;
    uint64_t lowest;
    int position_bits, dropped_bits;
} packing;

static packing packing_for(const uint64_t *keys, int64_t length, word_span range) {
    int position_bits = bit_length((uint64_t)length - 1);
    int excess = bit_length(range.high - range.low) + position_bits - WORD_BITS;
    return (packing){keys, range.low, position_bits, (int)larger(excess, 0)};
}

static inline uint64_t word_at(const packing *p, uint64_t position) {
    return (p->keys[position] - p->lowest) >> p->dropped_bits << p->position_bits | position;
}

/* Sorts words, and again those that tie while some bits are unseen. It leaves only positions. */
static void order_words(const loop_table *loops, const packing *p, uint64_t *words, uint64_t *spare,
                        int64_t count, int unseen_bits) {
    int bits = p->position_bits, still_unseen = (int)larger(unseen_bits + bits - WORD_BITS, 0);
    if (count < WORTH_A_LOOK || !loops->positions->span_of(words, count).ascends)
        loops->quicksort(&(sort_range){words, words, spare, count});
    for (int64_t first = 0, end; unseen_bits && first < count - 1; first = end) {
        for (end = first + 1; end < count && (words[end] ^ words[first]) >> bits == 0;) end++;
        if (end == first + 1) continue;
        for (int64_t i = first; i < end; i++) {
            uint64_t position = low_bits(words[i], bits);
            uint64_t rest = low_bits(p->keys[position] - p->lowest, unseen_bits);
            words[i] = rest >> still_unseen << bits | position;
        }
        order_words(loops, p, words + first, spare, end - first, still_unseen);
    }
    for (int64_t i = 0; i < count; i++) words[i] = low_bits(words[i], bits);
}

/* Short lists, each on one thread */

typedef struct {
    const loop_table *loops, *word_loops;
    const char *x;
    bool descending;
    int64_t size, length;
    uint64_t *result;
} sorting;

static void sort_lists(const void *context, int64_t begin, int64_t end, worker *self) {
    const sorting *job = context;
    int64_t length = job->length;
    uint64_t *keys = (uint64_t *)self->scratch, *spare = keys + length;
    for (int64_t item = begin; item < end; item++) {
        uint64_t *words = job->result + item * length;
        job->loops->keys(keys, job->x + item * length * job->size, length, job->descending);
        packing p = packing_for(keys, length, job->word_loops->positions->span_of(keys, length));
        for (int64_t i = 0; i < length; i++) words[i] = word_at(&p, (uint64_t)i);
        order_words(job->word_loops, &p, words, spare, length, p.dropped_bits);
    }
}

/* A long list. It is dealt into buckets by its leading digit, and those are shared out. */

typedef struct {
    word_span range;
    int64_t places[BUCKETS]; /* counts at first; then where its next word of each bucket goes */
} chunk;

typedef struct {
    sorting list;
    uint64_t *keys, *spare;
    chunk *chunks;
    int64_t chunk_count;
    packing packing;
    int shift; /* from a word to its bucket */
} long_sorting;

static void measure_chunks(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const long_sorting *job = context;
    for (int64_t c = begin; c < end; c++) {
        int64_t first = c * CHUNK, count = smaller(CHUNK, job->list.length - first);
        job->list.loops->keys(job->keys + first, job->list.x + first * job->list.size, count,
                              job->list.descending);
        job->chunks[c] =
            (chunk){job->list.word_loops->positions->span_of(job->keys + first, count)};
    }
}

static inline void walk_chunks(const long_sorting *job, int64_t begin, int64_t end, bool stores) {
    packing p = job->packing;
    int shift = job->shift;
    uint64_t *words = job->list.result;
    for (int64_t c = begin; c < end; c++) {
        int64_t *places = job->chunks[c].places, stop = smaller((c + 1) * CHUNK, job->list.length);
        for (int64_t i = c * CHUNK; i < stop; i++) {
            uint64_t word = word_at(&p, (uint64_t)i);
            int64_t place = places[word >> shift]++;
            if (stores) words[place] = word;
        }
    }
}

static void count_chunks(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    walk_chunks(context, begin, end, false);
}

static void deal_chunks(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    walk_chunks(context, begin, end, true);
}

static void sort_buckets(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const long_sorting *job = context;
    const int64_t *ends = job->chunks[job->chunk_count - 1].places;
    for (int64_t b = begin; b < end; b++) {
        int64_t first = b ? ends[b - 1] : 0;
        order_words(job->list.word_loops, &job->packing, job->list.result + first,
                    job->spare + first, ends[b] - first, job->packing.dropped_bits);
    }
}

static word_span span_of_chunks(const long_sorting *job) {
    word_span all = job->chunks[0].range;
    for (int64_t c = 1; c < job->chunk_count; c++) {
        word_span own = job->chunks[c].range;
        all = (word_span){own.low < all.low ? own.low : all.low,
                          own.high > all.high ? own.high : all.high,
                          all.ascends && own.ascends && own.low >= all.high};
    }
    return all;
}

static void sort_long_list(lw_scope *s, long_sorting *job) {
    parallel_loop loop = {job->chunk_count, CHUNK, 0, measure_chunks, job};
    parallel_run(s, &loop);
    if (!scope_ok(s)) return;
    word_span range = span_of_chunks(job);
    if (range.ascends) {
        for (int64_t i = 0; i < job->list.length; i++) job->list.result[i] = (uint64_t)i;
        return;
    }
    job->packing = packing_for(job->keys, job->list.length, range);
    int key_bits = bit_length(range.high - range.low) - job->packing.dropped_bits;
    job->shift = job->packing.position_bits + (int)larger(key_bits - DIGIT_BITS, 0);

    loop.run = count_chunks;
    parallel_run(s, &loop);
    for (int64_t b = 0, start = 0; b < BUCKETS; b++)
        for (chunk *c = job->chunks; c < job->chunks + job->chunk_count; c++) {
            int64_t size = c->places[b];
            c->places[b] = start;
            start += size;
        }
    loop.run = deal_chunks;
    parallel_run(s, &loop);
    /* Floats crowd into a few buckets, so each is priced as if it were one of those. */
    parallel_run(s, &(parallel_loop){BUCKETS, (double)job->list.length, 0, sort_buckets, job});
}

static void sort_long_lists(lw_scope *s, sorting list, int64_t item_count) {
    int64_t chunk_count = divide_up(list.length, CHUNK);
    block words = block_allocate(s, saturating_multiply(list.length, 2 * sizeof(uint64_t)));
    block chunks = block_allocate(s, chunk_count * (int64_t)sizeof(chunk));
    for (int64_t item = 0; item < item_count && scope_ok(s); item++) {
        uint64_t *keys = (uint64_t *)words.data;
        sort_long_list(
            s, &(long_sorting){list, keys, keys + list.length, (chunk *)chunks.data, chunk_count});
        list.x += list.length * list.size;
        list.result += list.length;
    }
    block_free(chunks);
    block_free(words);
}

void run_argsort(lw_scope *s, const cpu_job *job) {
    const lw_array *x = cpu_row_major(s, job->inputs[0]);
    int64_t length = job->region->inputs[0]->rows;
    sorting list = {job->isa->loops[x->dtype],
                    job->isa->loops[LW_INT64],
                    x->data,
                    job->region->steps->op == OP_MAXIMUM,
                    dtype_size(x->dtype),
                    length,
                    (uint64_t *)job->outputs[0]->data};
    if (length >= LONG_LIST)
        sort_long_lists(s, list, job->item_count);
    else
        parallel_run(s, &(parallel_loop){.count = job->item_count,
                                         .unit_nanoseconds = 8 * (double)length,
                                         .scratch_size = 2 * length * (int64_t)sizeof(uint64_t),
                                         .run = sort_lists,
                                         .context = &list});
}
