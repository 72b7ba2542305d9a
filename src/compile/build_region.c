/* Turning a group of nodes into the steps of one region. */
#include <string.h>

#include "compile/fused.h"

typedef struct {
    region *region;
    int batch_rank;
    region_value *values;
    value **operands; /* of the fused node: one for each input of the region */
} builder;

static region_value *known(const builder *b, const value *v) { return &b->values[v->number]; }

/* The last `rank` sizes of a value, in memory that lasts as long as the region. */
static const int64_t *last_sizes(lw_scope *s, const builder *b, const value *v, int rank) {
    return arena_copy(s, &b->region->memory, v->shape + v->rank - rank, rank, sizeof(int64_t));
}

static slot *slot_for(lw_scope *s, const builder *b, const value *v, int rank) {
    return region_slot(s, b->region, v->dtype, rank, last_sizes(s, b, v, rank));
}

static void define(lw_scope *s, const builder *b, const value *v, slot *whole) {
    int rank = v->rank - b->batch_rank;
    slot *shaped = region_part(s, b->region, whole, 0, rank, last_sizes(s, b, v, rank));
    known(b, v)->view = view_of_slot(s, b->region, shaped);
    known(b, v)->view.source = whole;
}

/* An operand from outside becomes an input. It broadcasts to the batch, and may have none. */
static region_value *operand_of(lw_scope *s, const builder *b, const member *m, int index) {
    value *v = m->node->operands[index];
    int own_batch = operand_batch_rank(m->node, index) - (m->footprint.rank - b->batch_rank);
    int rank = v->rank - (int)larger(own_batch, 0);
    region_value *operand = known(b, v);
    if (operand->is_member || (operand->view.source && operand->view.rank == rank)) return operand;

    region *r = b->region;
    value *stored = operand->stored ? operand->stored : v;
    slot *input = slot_for(s, b, stored, rank), *loaded = input;
    if (stored != v) region_convert(s, r, input, loaded = slot_for(s, b, v, rank));
    if (!scope_ok(s)) return operand;
    input->is_shared = rank == v->rank && b->batch_rank > 0;
    b->operands[r->input_count] = stored;
    r->inputs[r->input_count++] = input;
    *operand = (region_value){.stored = operand->stored, .view = view_of_slot(s, r, loaded)};
    return operand;
}

/* The last `rank` axes of `like` give the shape. Any other axes of the operand have size 1. */
static slot *read_as(lw_scope *s, const builder *b, region_value *operand, const value *like,
                     int rank) {
    if (!scope_ok(s)) return NULL;
    const slot *last = operand->last_read;
    if (!last || !shape_equal(last->rank, last->shape, rank, like->shape + like->rank - rank)) {
        const int64_t *shape = last_sizes(s, b, like, rank);
        operand->last_read =
            region_read(s, b->region, view_broadcast(s, b->region, operand->view, rank, shape));
    }
    return operand->last_read;
}

/* A view rule works on strides in bytes. Here a row is a byte. */
static bool try_view(lw_scope *s, const builder *b, const member *m, slot_view from) {
    const value *v = m->node->results;
    int rank = v->rank - b->batch_rank;
    char *origin = scope_allocate(s, from.source->rows, 1);
    int64_t *strides = arena_allocate(s, &b->region->memory, rank, sizeof *strides);
    const int64_t *shape = last_sizes(s, b, v, rank);
    if (!scope_ok(s)) return true;
    lw_array operand = {.rank = from.rank,
                        .data = origin + from.first_row,
                        .shape = (lw_dim *)from.shape,
                        .strides = (int64_t *)from.strides};
    lw_array result = {
        .rank = rank, .data = operand.data, .shape = (lw_dim *)shape, .strides = strides};
    call c = {m->node->primitive, m->node->attributes,
              .batch_rank = m->footprint.rank - b->batch_rank};
    shape_copy(strides, c.batch_rank, from.strides);
    if (!c.primitive->view(&c, &operand, &result)) return false;
    known(b, v)->view = (slot_view){from.source, result.data - origin, rank, shape, strides};
    return true;
}

static void add_view(lw_scope *s, const builder *b, const member *m) {
    slot_view from = operand_of(s, b, m, 0)->view;
    if (scope_ok(s) && !try_view(s, b, m, from))
        try_view(s, b, m, view_of_slot(s, b->region, region_copy(s, b->region, from)));
}

typedef struct {
    int input_count, output_count;
    slot **inputs, **outputs;
} region_ends;

static void exchange_ends(region *r, region_ends *ends) {
    region_ends before = {r->input_count, r->output_count, r->inputs, r->outputs};
    r->input_count = ends->input_count;
    r->output_count = ends->output_count;
    r->inputs = ends->inputs;
    r->outputs = ends->outputs;
    *ends = before;
}

/* An elementwise node takes whole cores of the region. A lane kernel takes its own. */
static void add_steps(lw_scope *s, const builder *b, const member *m) {
    const node *n = m->node;
    bool has_lanes = m->footprint.has_lanes;
    int batch_rank = has_lanes ? m->footprint.rank : b->batch_rank;
    slot **slots = scope_allocate(s, (int64_t)n->operand_count + n->result_count, sizeof(slot *));
    slot **outputs = slots ? slots + n->operand_count : NULL;
    for (int i = 0; i < n->operand_count && scope_ok(s); i++) {
        const value *like = has_lanes ? n->operands[i] : n->results;
        int rank = like->rank - (has_lanes ? operand_batch_rank(n, i) : batch_rank);
        slots[i] = read_as(s, b, operand_of(s, b, m, i), like, rank);
    }
    for (int i = 0; i < n->result_count && scope_ok(s); i++) {
        outputs[i] = slot_for(s, b, &n->results[i], n->results[i].rank - batch_rank);
        define(s, b, &n->results[i], outputs[i]);
    }
    call c = call_of_node(s, n);
    if (!scope_ok(s)) return;
    if (m->kind == STEP_PRODUCT) {
        region_product(s, b->region, slots, outputs[0]);
        return;
    }
    /* A rule lowers from the region's inputs to its outputs, so for a moment those are its own. */
    region_ends ends = {n->operand_count, n->result_count, slots, outputs};
    exchange_ends(b->region, &ends);
    n->primitive->lower(s, &c, b->region);
    exchange_ends(b->region, &ends);
}

static void add_fold_or_join(lw_scope *s, const builder *b, const member *m) {
    const node *n = m->node;
    slot_view *parts = scope_allocate(s, n->operand_count, sizeof *parts);
    for (int i = 0; parts && i < n->operand_count; i++) parts[i] = operand_of(s, b, m, i)->view;
    slot *output = slot_for(s, b, n->results, n->results->rank - b->batch_rank);
    define(s, b, n->results, output);
    if (!scope_ok(s)) return;
    if (m->kind == STEP_REDUCE)
        region_fold(s, b->region, m->op, parts[0], output);
    else
        region_join(s, b->region, m->footprint.rank - b->batch_rank, n->operand_count, parts,
                    output);
}

static bool is_port(const region *r, const slot *whole) {
    for (int i = 0; i < r->input_count; i++)
        if (r->inputs[i] == whole) return true;
    for (int i = 0; i < r->output_count; i++)
        if (r->outputs[i] == whole) return true;
    return false;
}

static void add_output(lw_scope *s, const builder *b, const value *v) {
    region *r = b->region;
    slot_view view = known(b, v)->view;
    slot *output = view.source;
    if (is_port(r, output) || !view_is_in_order(view) ||
        core_rows(v, b->batch_rank) != output->rows)
        output = region_copy(s, r, view);
    if (!scope_ok(s)) return;
    output->rank = view.rank;
    output->shape = view.shape;
    r->outputs[r->output_count++] = output;
}

/* The views that ended up outside may have narrowed the group's batch more than these need. */
static int widest_batch(const member *members, const region_value *values) {
    footprint joint = {.rank = -1};
    for (const member *m = members; m; m = m->next) {
        if (!m->is_inside) continue;
        if (joint.rank < 0) joint = m->footprint;
        joint.rank = shared_batch_rank(joint, m->footprint);
        for (int i = 0; i < m->node->operand_count; i++)
            if (values[m->node->operands[i]->number].is_member &&
                operand_batch_rank(m->node, i) < m->footprint.rank)
                joint.rank = 0;
    }
    return joint.rank;
}

static const char *names_of(lw_scope *s, graph *g, const member *members) {
    int64_t length = 0;
    for (const member *m = members; m; m = m->next)
        if (m->is_inside) length += (int64_t)strlen(m->node->primitive->name) + 1;
    char *names = arena_allocate(s, &g->memory, length, 1), *end = names;
    for (const member *m = members; names && m; m = m->next) {
        if (!m->is_inside) continue;
        if (end > names) *end++ = ' ';
        end = stpcpy(end, m->node->primitive->name);
    }
    return names;
}

static void add_member(lw_scope *s, const builder *b, const member *m) {
    size_t mark = lw_scope_mark(s);
    if (m->role == JOINS_AS_VIEW)
        add_view(s, b, m);
    else if (m->kind == STEP_REDUCE || m->kind == STEP_CONCAT)
        add_fold_or_join(s, b, m);
    else
        add_steps(s, b, m);
    lw_scope_rewind(s, mark, NULL, 0);
}

node *build_fused_node(lw_scope *s, graph *g, const member *members, region_value *values) {
    int most_inputs = 0, output_count = 0;
    for (const member *m = members; m; m = m->next) {
        for (int i = 0; i < m->node->operand_count; i++)
            most_inputs += !values[m->node->operands[i]->number].is_member;
        for (int i = 0; i < m->node->result_count; i++)
            output_count += values[m->node->results[i].number].is_output;
    }
    fused_region *fused = fused_region_new(s, most_inputs, output_count);
    value **operands = arena_allocate(s, &g->memory, most_inputs, sizeof(value *));
    value *results = arena_allocate(s, &g->memory, output_count, sizeof *results);
    if (!scope_ok(s)) return NULL;
    graph_hold(s, g, &fused->header);

    region *r = &fused->region;
    r->input_count = r->output_count = 0;
    builder b = {r, widest_batch(members, values), values, operands};
    for (const member *m = members; m && scope_ok(s); m = m->next)
        if (m->is_inside) add_member(s, &b, m);
    for (const member *m = members; m; m = m->next)
        for (int i = 0; i < m->node->result_count && scope_ok(s); i++) {
            const value *v = &m->node->results[i];
            if (!known(&b, v)->is_output) continue;
            results[r->output_count] = *v;
            add_output(s, &b, v);
        }
    if (scope_ok(s)) region_place(s, r);

    fused_attributes attributes = {fused, names_of(s, g, members)};
    node whole = {.primitive = &fused_descriptor,
                  .attributes = arena_copy(s, &g->memory, &attributes, 1, sizeof attributes),
                  .operand_count = r->input_count,
                  .result_count = output_count,
                  .operands = operands,
                  .results = results};
    return arena_copy(s, &g->memory, &whole, 1, sizeof whole);
}
