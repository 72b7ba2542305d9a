/* Reductions. A core is folded in halves until one element is left: each fold combines element i
 * with element i + ceil(n / 2). That is pairwise summation, it needs only the ordinary elementwise
 * loop, and its order depends on nothing but the length.
 *
 * Everything else is a choice of speed. Several items are folded at once as a tile of rows, and the
 * folds are done depth first on chunks of rows, so that memory is read once and in place. A pass
 * does a few folds, in parallel over what they leave, and the next pass goes on from there. */
#include <stdlib.h>
#include <string.h>

#include "base/block.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/any.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/extremes.h"

enum {
    CHUNK_BYTES = 64 << 10, /* long enough to stream, and a few fit in the second-level cache */
    TRANSPOSED_BYTES = 16 << 10,
    PREFETCHED_BYTES = 16 << 10,
    WIDE_ROW_BYTES = 512, /* worth a call of the loop to itself */
    SHORT_CORE = 256,     /* up to here, transposing items into a tile beats folding each alone */
    SMALL_GROUP = 1024,   /* the same, in elements, for items that lie side by side */
    LONG_CORE = 4096,
    FEWEST_FOLDS = 5, /* in a pass that is not the last */
    MOST_FOLDS = 12,
    FOLDS_BETWEEN_POLLS = 7,
    ENOUGH_UNITS = 64
};

typedef struct {
    map_loop convert; /* NULL if the source has the result's dtype */
    map_loop combine;
    int size;
    port source, results;
    /* An item of the source holds `linked` reductions, element by element in turn. */
    int64_t item_count, linked;
    /* Each `group` items are cut into tiles of `pitch`. */
    int64_t group, pitch, chunk_length;
    int depth;
    int64_t lengths[MOST_FOLDS + 1]; /* after each number of folds */
    int64_t tile_count, chunk_count;
    int64_t chunk_bytes; /* a thread has one such buffer for each fold, and two to load into */
} reduction;

/* Folding. In these windows, a row is one element of each reduction of the tile. */

static window in_source(const reduction *pass, window w) {
    w.first_row *= pass->linked;
    w.row_count *= pass->linked;
    return w;
}

static char *load(const reduction *pass, window w, char *buffer) {
    w = in_source(pass, w);
    void *rows = port_rows_in_place(&pass->source, w);
    if (!rows) {
        rows = pass->convert ? buffer + pass->chunk_bytes : buffer;
        port_load(&pass->source, w, rows);
    }
    if (!pass->convert) return rows;
    pass->convert(buffer, &rows, w.row_count * w.pitch);
    return buffer;
}

/* Combines the first `pairs` of `count` rows with their partners, and passes on any other. */
static char *combine(const reduction *pass, int64_t width, char *rows, int64_t count,
                     char *partners, int64_t pairs, char *buffer) {
    if (pairs > 0) pass->combine(buffer, (void *[]){rows, partners}, pairs * width);
    int64_t row_bytes = width * pass->size, done = pairs * row_bytes;
    if (rows != buffer && pairs < count) memcpy(buffer + done, rows + done, (size_t)row_bytes);
    return buffer;
}

/* These rows of what `depth` folds leave, either in `buffer` or in the source itself. The most
 * folds take too long to wait for after a cancel, and then give rows that mean nothing. */
static char *folded(const reduction *pass, int depth, window w, char *buffer, worker *self) {
    if (depth == 0 || (depth == FOLDS_BETWEEN_POLLS && worker_should_stop(self)))
        return load(pass, w, buffer);
    window partners = w;
    partners.first_row += pass->lengths[depth];
    partners.row_count = smaller(w.row_count, pass->lengths[depth - 1] - partners.first_row);
    char *rows = folded(pass, depth - 1, w, buffer, self);
    if (partners.row_count == 0) return rows;
    return combine(pass, pass->linked * w.pitch, rows, w.row_count,
                   folded(pass, depth - 1, partners, buffer + pass->chunk_bytes, self),
                   partners.row_count, buffer);
}

static char *folded_to_one(const reduction *pass, window w, char *rows, char *buffer) {
    int64_t width = pass->linked * w.pitch;
    for (int64_t length = w.row_count; length > 1;) {
        int64_t pairs = length / 2;
        length -= pairs;
        rows =
            combine(pass, width, rows, length, rows + length * width * pass->size, pairs, buffer);
    }
    return rows;
}

/* The last folds of an item read no memory, so the next item is fetched meanwhile. */
static void prefetch_next_item(const reduction *pass, window w) {
    if (w.pitch > 1 || ++w.first_item == pass->item_count) return;
    const char *next = port_rows_in_place(&pass->source, w);
    if (next) prefetch_run(next, smaller(w.row_count * pass->source.size, PREFETCHED_BYTES));
}

static void reduce_range(const void *context, int64_t begin, int64_t end, worker *self) {
    const reduction *pass = context;
    int64_t tiles_per_group = divide_up(pass->group, pass->pitch);
    for (int64_t unit = begin; unit < end; unit++) {
        int64_t tile = unit / pass->chunk_count, within = tile % tiles_per_group * pass->pitch;
        window w = {.first_item = tile / tiles_per_group * pass->group + within,
                    .item_count = smaller(pass->pitch, pass->group - within),
                    .first_row = unit % pass->chunk_count * pass->chunk_length};
        w.row_count = smaller(pass->chunk_length, pass->lengths[pass->depth] - w.first_row);
        w.pitch = w.item_count;
        char *rows = folded(pass, pass->depth, w, self->scratch, self);
        if (pass->chunk_count == 1) {
            prefetch_next_item(pass, w);
            rows = folded_to_one(pass, w, rows, self->scratch);
            w.row_count = 1;
        }
        port_store(&pass->results, in_source(pass, w), rows);
    }
}

/* Planning */

static bool has_wide_rows(const port *p) {
    return p->items.axes[0].size * p->size >= WIDE_ROW_BYTES;
}

/* Whether enough items lie side by side, or for long enough, to be folded where they are. */
static bool suits_rows(const port *p) {
    layout_axis items = p->items.axes[0];
    return items.stride == p->size && (has_wide_rows(p) || p->rows > SMALL_GROUP / items.size);
}

/* In the mean of each cloud of points, the coordinates are items that lie between one another's
 * elements. Joined into one item, they are a dense piece of memory that can be moved by vectors. */
static void link_items(lw_scope *s, const cpu_job *job, reduction *pass) {
    const port *p = &pass->source;
    layout_axis inner = p->items.axes[0];
    if (p->items.rank == 1 || inner.stride != p->size || p->rows == 1 || suits_rows(p)) return;
    layout_axis *axes = arena_allocate(s, job->memory, p->core.rank + 1, sizeof *axes);
    if (!axes) return;
    layout core = layout_begin(axes), items = {p->items.rank - 1, p->items.axes + 1};
    layout_add_outer(&core, inner.size, inner.stride);
    for (int i = 0; i < p->core.rank; i++)
        layout_add_outer(&core, p->core.axes[i].size, p->core.axes[i].stride);
    pass->source = port_new(s, job->memory, p->pack, p->data, p->size, items, core);
    pass->linked = inner.size;
    pass->item_count /= inner.size;
}

static void choose_tile(reduction *pass) {
    const port *p = &pass->source;
    layout_axis items = p->items.axes[0], core = p->core.axes[0];
    int64_t length = pass->lengths[0], fitting = CHUNK_BYTES / pass->size;
    pass->group = pass->item_count;
    if (pass->linked == 1 && suits_rows(p)) {
        pass->group = items.size;
        pass->pitch = divide_up(items.size, divide_up(items.size, fitting));
        bool rows_touch = core.stride == pass->pitch * p->size;
        pass->chunk_length = has_wide_rows(p) && !rows_touch ? 1 : fitting / pass->pitch;
    } else if (length <= SHORT_CORE || pass->linked > 1) {
        pass->pitch =
            clamp(TRANSPOSED_BYTES / pass->size / p->rows / 32 * 32, 32, TRANSPOSED_PITCH_LIMIT);
        pass->chunk_length = length;
    } else {
        bool items_are_nearer = items.size > 1 && llabs(items.stride) < llabs(core.stride);
        pass->pitch = items_are_nearer ? smaller(items.size, TRANSPOSED_PITCH_LIMIT) : 1;
        pass->chunk_length = fitting / pass->pitch;
    }
    if (!p->moves_by_row) pass->pitch = smaller(pass->pitch, TRANSPOSED_PITCH_LIMIT);
    pass->pitch = smaller(pass->pitch, pass->group);
    pass->chunk_length = smaller(pass->chunk_length, length);
    pass->tile_count = pass->item_count / pass->group * divide_up(pass->group, pass->pitch);
}

/* As many folds as leave enough units for the threads. */
static void choose_depth(reduction *pass) {
    for (pass->depth = 0;; pass->depth++) {
        int64_t length = pass->lengths[pass->depth];
        pass->chunk_count = divide_up(length, pass->chunk_length);
        bool can_spare = pass->tile_count * pass->chunk_count >= 2 * (int64_t)ENOUGH_UNITS;
        if (pass->chunk_count == 1 || pass->depth == MOST_FOLDS ||
            (pass->depth >= FEWEST_FOLDS && !can_spare))
            return;
        pass->lengths[pass->depth + 1] = length - length / 2;
    }
}

/* Each pass leaves at most 1/32 of the length, so this recursion is shallow. */
static void reduce_into(lw_scope *s, const cpu_job *job, reduction pass, char *output) {
    pass.item_count = job->item_count;
    pass.linked = 1;
    pass.lengths[0] = pass.source.rows;
    link_items(s, job, &pass);
    choose_tile(&pass);
    choose_depth(&pass);

    bool is_last = pass.chunk_count == 1;
    int64_t rows = is_last ? pass.linked : pass.lengths[pass.depth];
    block partial = {0};
    if (!is_last)
        partial = block_allocate(s, saturating_multiply(rows * pass.item_count, pass.size));
    bool by_item = is_last || pass.pitch == 1;
    layout_axis items = {pass.item_count, by_item ? rows * pass.size : pass.size};
    layout_axis core = {rows, by_item ? pass.size : pass.item_count * pass.size};
    pass.results = port_new(s, job->memory, job->isa->pack, is_last ? output : partial.data,
                            pass.size, (layout){1, &items}, (layout){1, &core});

    int64_t elements = pass.pitch * pass.linked * pass.chunk_length;
    pass.chunk_bytes = round_up(elements * larger(pass.size, pass.source.size), BLOCK_ALIGNMENT);
    double unit_bytes = (double)(pass.chunk_bytes << pass.depth);
    parallel_run(s, &(parallel_loop){.count = pass.tile_count * pass.chunk_count,
                                     .unit_nanoseconds = 20 + 0.03 * unit_bytes,
                                     .scratch_size = (pass.depth + 2) * pass.chunk_bytes,
                                     .run = reduce_range,
                                     .context = &pass});
    if (!is_last && scope_ok(s)) {
        pass.source = pass.results;
        pass.convert = NULL;
        reduce_into(s, job, pass, output);
    }
    block_free(partial);
}

/* A long core of several axes is read with them in the order of memory. This is the one way in
 * which layout shows in a result; reading across memory would halve the speed. */
static port source_port(lw_scope *s, const cpu_job *job) {
    port p = job_port(s, job, job->inputs[0], job->region->inputs[0]->rank);
    if (p.core.rank <= 1 || p.rows < LONG_CORE) return p;
    layout_sort(&p.core);
    return port_new(s, job->memory, p.pack, p.data, p.size, p.items, p.core);
}

/* An empty sum is 0 and an empty product is 1. The other operations are never asked for one. */
static void fill_with_identity(lw_scope *s, scalar_op op, lw_array *output) {
    double identity[2];
    cpu_convert_number(LW_BOOL, &(bool){op == OP_MULTIPLY}, output->dtype, identity);
    cpu_copy(s, array_literal(s, output->dtype, identity), output);
}

void run_reduce(lw_scope *s, const cpu_job *job) {
    const slot *input = job->region->inputs[0], *output = job->region->outputs[0];
    const loop_table *loops = job->isa->loops[output->dtype];
    scalar_op op = job->region->steps->op;
    if (input->rows == 0) {
        fill_with_identity(s, op, job->outputs[0]);
        return;
    }
    reduction pass = {.source = source_port(s, job),
                      .convert =
                          input->dtype == output->dtype ? NULL : loops->convert_from[input->dtype],
                      .combine = loops->map[op],
                      .size = dtype_size(output->dtype)};
    if (scope_ok(s) && !pass.convert) narrow_to_extremes(s, job, &pass.source);
    if (!scope_ok(s)) return;
    if (!pass.convert && output->dtype == LW_BOOL && is_worth_searching(&pass.source))
        search_for(s, op == OP_ADD || op == OP_MAXIMUM, &pass.source, job->outputs[0]->data);
    else
        reduce_into(s, job, pass, job->outputs[0]->data);
}
