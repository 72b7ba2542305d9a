/* A stable argsort, by radix from the most significant digit.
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
    /* The digits of nested passes have at most 64 bits between them. */
    COUNTERS = (64 / DIGIT_BITS + 1) * BUCKETS,
    FEW = 20,             /* left to insertion */
    CHUNK = 1 << 15,      /* of a long list, for one thread at a time */
    LONG_LIST = 4 * CHUNK /* shared among threads */
};

typedef struct {
    uint64_t low, high;
} span;

static inline uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t greater(uint64_t a, uint64_t b) { return a < b ? b : a; }
static inline int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }
static inline uint64_t low_bits(uint64_t x, int count) { return x & ~(UINT64_MAX << count); }

static span span_of(const uint64_t *x, int64_t count) {
    span found = {UINT64_MAX, 0};
    for (int64_t i = 0; i < count; i++)
        found = (span){lesser(found.low, x[i]), greater(found.high, x[i])};
    return found;
}

/* How to make words of one list's keys. */
typedef struct {
    const uint64_t *keys;
    uint64_t lowest;
    int position_bits, dropped_bits;
} packing;

static packing packing_for(const uint64_t *keys, int64_t length, span range) {
    int position_bits = bit_length((uint64_t)length - 1);
    int excess = bit_length(range.high - range.low) + position_bits - 64;
    return (packing){keys, range.low, position_bits, (int)larger(excess, 0)};
}

static inline uint64_t word_at(const packing *p, uint64_t position) {
    return (p->keys[position] - p->lowest) >> p->dropped_bits << p->position_bits | position;
}

/* Sorting words */

/* Insertion sort, which may be in place. The three largest words so far stay in registers and trade
 * places without a branch, which is nearly always enough after a pass by digits. */
static void insert_all(uint64_t *to, const uint64_t *from, int64_t count) {
    uint64_t top[3] = {0};
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = from[i];
        for (int k = 0; k < 3; k++) {
            uint64_t kept = greater(top[k], word);
            word = lesser(top[k], word);
            top[k] = kept;
        }
        int64_t j = i - 3;
        if (j < 0) continue;
        for (; j > 0 && to[j - 1] > word; j--) to[j] = to[j - 1];
        to[j] = word;
    }
    for (int k = 0; k < 3 && k < count; k++) to[count - 1 - k] = top[k];
}

/* Words with the same key must come in order. */
static void sort_words(uint64_t *words, uint64_t *spare, int64_t count, int position_bits,
                       int64_t *counters, worker *self) {
    if (count <= FEW) {
        insert_all(words, words, count);
        return;
    }
    if (count > CHUNK && worker_should_stop(self)) return;
    span range = span_of(words, count);
    uint64_t low = range.low >> position_bits << position_bits;
    int length = bit_length(range.high - low);
    if (length <= position_bits) return;
    int shift =
        (int)larger(position_bits, length - smaller(DIGIT_BITS, bit_length((uint64_t)count)));
    int64_t buckets = (int64_t)((range.high - low) >> shift) + 1, fullest = 0;

    for (int64_t b = 0; b < buckets; b++) counters[b] = 0;
    for (int64_t i = 0; i < count; i++) counters[(words[i] - low) >> shift]++;
    for (int64_t b = 0, start = 0; b < buckets; b++) {
        int64_t size = counters[b];
        fullest = larger(fullest, size);
        counters[b] = start;
        start += size;
    }
    for (int64_t i = 0; i < count; i++) spare[counters[(words[i] - low) >> shift]++] = words[i];
    for (int64_t b = 0, start = 0; fullest > FEW && b < buckets; start = counters[b++])
        if (counters[b] - start > FEW)
            sort_words(spare + start, words + start, counters[b] - start, position_bits,
                       counters + buckets, self);
    if (count <= CHUNK || !worker_should_stop(self)) insert_all(words, spare, count);
}

/* Sorts words, settles their ties, and leaves only their positions. */
static void order_words(const packing *p, uint64_t *words, uint64_t *spare, int64_t count,
                        int unseen_bits, int64_t *counters, worker *self) {
    int bits = p->position_bits, still_unseen = (int)larger(unseen_bits + bits - 64, 0);
    sort_words(words, spare, count, bits, counters, self);
    for (int64_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (unseen_bits && end < count && (words[end] ^ words[first]) >> bits == 0) end++;
        if (end == first + 1) {
            words[first] = low_bits(words[first], bits);
            continue;
        }
        for (int64_t i = first; i < end; i++) {
            uint64_t position = low_bits(words[i], bits);
            uint64_t rest = low_bits(p->keys[position] - p->lowest, unseen_bits);
            words[i] = rest >> still_unseen << bits | position;
        }
        order_words(p, words + first, spare, end - first, still_unseen, counters, self);
    }
}

/* Short lists, each on one thread */

typedef struct {
    const loop_table *loops;
    const char *x;
    bool descending;
    int64_t size, length;
    uint64_t *result;
} sorting;

static int64_t counters_for(int64_t length) { return smaller(COUNTERS, 32 * length); }

static void sort_lists(const void *context, int64_t begin, int64_t end, worker *self) {
    const sorting *job = context;
    int64_t length = job->length;
    uint64_t *keys = (uint64_t *)self->scratch, *spare = keys + length;
    for (int64_t item = begin; item < end; item++) {
        uint64_t *words = job->result + item * length;
        job->loops->keys(keys, job->x + item * length * job->size, length, job->descending);
        packing p = packing_for(keys, length, span_of(keys, length));
        for (int64_t i = 0; i < length; i++) words[i] = word_at(&p, (uint64_t)i);
        order_words(&p, words, spare, length, p.dropped_bits, (int64_t *)(spare + length), self);
    }
}

/* A long list. Its first pass is done by chunks, and then its buckets are shared out. */

typedef struct {
    span range;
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
        job->chunks[c] = (chunk){span_of(job->keys + first, count)};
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
    const long_sorting *job = context;
    const int64_t *ends = job->chunks[job->chunk_count - 1].places;
    for (int64_t b = begin; b < end; b++) {
        int64_t first = b ? ends[b - 1] : 0;
        order_words(&job->packing, job->list.result + first, job->spare + first, ends[b] - first,
                    job->packing.dropped_bits, (int64_t *)self->scratch, self);
    }
}

static void sort_long_list(lw_scope *s, long_sorting *job) {
    parallel_loop loop = {job->chunk_count, CHUNK, 0, measure_chunks, job};
    parallel_run(s, &loop);
    if (!scope_ok(s)) return;
    span range = job->chunks[0].range;
    for (const chunk *c = job->chunks; c < job->chunks + job->chunk_count; c++)
        range = (span){lesser(range.low, c->range.low), greater(range.high, c->range.high)};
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
    parallel_run(s, &(parallel_loop){BUCKETS, (double)job->list.length, COUNTERS * sizeof(int64_t),
                                     sort_buckets, job});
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
    sorting list = {job->isa->loops[x->dtype], x->data, job->steps->op == OP_MAXIMUM,
                    dtype_size(x->dtype),      length,  (uint64_t *)job->outputs[0]->data};
    if (length >= LONG_LIST)
        sort_long_lists(s, list, job->item_count);
    else
        parallel_run(s, &(parallel_loop){.count = job->item_count,
                                         .unit_nanoseconds = 8 * (double)length,
                                         .scratch_size = (2 * length + counters_for(length)) * 8,
                                         .run = sort_lists,
                                         .context = &list});
}
