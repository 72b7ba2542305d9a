/* Finding the groups of nodes that become regions, in one pass.
 *
 * A group stays open, and can grow, until a node outside it needs one of its values. Only then does
 * it take its place in the graph. So open groups never depend on one another, any two can merge,
 * and no cycle can form. */
#include "compile/fused.h"
#include "compile/passes.h"

enum {
    MOST_MEMBERS = 1024,
    LOADED_ONCE = 64 /* elements */
};

typedef struct group {
    footprint footprint;
    member *first, *last; /* none once it is closed */
    int64_t size;
    const device *place;
    struct group *merged_into;
} group;

typedef struct {
    graph *graph;
    /* These four are indexed by the numbers of values. */
    int64_t *uses; /* outside the groups that have closed */
    group **groups;
    region_value *values;
    const device **places;           /* where each may be made */
    node *waiting, **end_of_waiting; /* effects that let their operands' groups grow meanwhile */
    arena memory;
} fuser;

static group *open_group_of(const fuser *f, const value *v) {
    group *g = f->groups[v->number];
    while (g && g->merged_into) g = g->merged_into;
    f->groups[v->number] = g;
    return g && g->first ? g : NULL;
}

static bool is_selection(const member *view) {
    int rank = view->footprint.rank;
    return core_rows(view->node->results, rank) < core_rows(view->node->operands[0], rank);
}

/* Closing a group */

/* A view is free outside a region, unless it would spare the region from storing its operand. */
static void choose_side(const fuser *f, member *m) {
    const node *n = m->node;
    if (m->role == JOINS_AS_VIEW && f->uses[n->results->number] > 0) {
        int64_t operand = n->operands[0]->number;
        m->is_outside = !f->values[operand].is_member || f->uses[operand] > 0 || !is_selection(m);
        f->uses[operand] += m->is_outside;
    }
    for (int i = 0; i < n->result_count; i++) {
        region_value *result = &f->values[n->results[i].number];
        result->is_output = f->uses[n->results[i].number] > 0 && !m->is_outside;
        m->is_inside |= result->is_output || result->is_needed;
    }
    for (int i = 0; m->is_inside && i < n->operand_count; i++)
        f->values[n->operands[i]->number].is_needed = true;
}

static member *reversed(member *list) {
    member *done = NULL;
    for (member *next; list; done = list, list = next) {
        next = list->next;
        list->next = done;
    }
    return done;
}

static bool is_worth_a_region(const member *members) {
    int weight = 0;
    for (const member *m = members; m; m = m->next)
        weight += m->role == JOINS_AS_STEPS ? 2 : m->role == JOINS_IN_PLACE_OF;
    return weight >= 2;
}

static void link_as_region(lw_scope *s, const fuser *f, member *members) {
    for (const member *m = members; m; m = m->next) {
        for (int i = 0; i < m->node->operand_count; i++) {
            f->uses[m->node->operands[i]->number]--;
            region_value *known = &f->values[m->node->operands[i]->number];
            if (!open_group_of(f, m->node->operands[i]))
                *known = (region_value){.stored = known->stored};
        }
        for (int i = 0; i < m->node->result_count; i++)
            f->values[m->node->results[i].number].is_member = true;
    }
    members = reversed(members);
    for (member *m = members; m; m = m->next) choose_side(f, m);
    members = reversed(members);

    size_t mark = lw_scope_mark(s);
    node *whole = build_fused_node(s, f->graph, members, f->values);
    if (whole) graph_link(f->graph, whole);
    lw_scope_rewind(s, mark, NULL, 0);
}

static void close_group_of(lw_scope *s, const fuser *f, const value *v) {
    group *g = open_group_of(f, v);
    if (!g) return;
    bool is_region = is_worth_a_region(g->first);
    if (is_region) link_as_region(s, f, g->first);
    for (const member *m = g->first; m; m = m->next)
        if (!is_region || m->is_outside) graph_link(f->graph, m->node);
    g->first = NULL;
}

static void link_alone(lw_scope *s, const fuser *f, node *n) {
    for (int i = 0; i < n->operand_count; i++) close_group_of(s, f, n->operands[i]);
    graph_link(f->graph, n);
}

static void link_waiting(lw_scope *s, fuser *f) {
    for (node *n = f->waiting, *next; n; n = next) {
        next = n->next;
        link_alone(s, f, n);
    }
    f->waiting = NULL;
    f->end_of_waiting = &f->waiting;
}

/* Growing a group */

/* The earlier one lives on, so that chains of merged groups stay short. */
static group *merged(group *earlier, group *later) {
    earlier->footprint = later->footprint;
    earlier->last->next = later->first;
    earlier->last = later->last;
    earlier->size += later->size;
    later->merged_into = earlier;
    return earlier;
}

/* Returns the group that `own` has become. The joint batch has at most `rank` axes. */
static group *join_or_close(lw_scope *s, const fuser *f, group *own, const value *operand,
                            int rank) {
    group *other = open_group_of(f, operand);
    if (!other || other == own) return own;
    if (other->place == own->place && other->size + own->size <= MOST_MEMBERS &&
        footprints_join(&own->footprint, other->footprint, rank))
        return merged(other, own);
    close_group_of(s, f, operand);
    return own;
}

/* Weights that all items share are often in another dtype. Their only user can convert them as it
 * loads them, and so spare a kernel. */
static void absorb_conversion(const fuser *f, const member *user, const value *operand) {
    group *g = open_group_of(f, operand);
    if (!g || g->size > 1 || !g->first->only_converts || user->role != JOINS_AS_STEPS ||
        f->uses[operand->number] > 1)
        return;
    f->values[operand->number].stored = g->first->node->operands[0];
    g->first = NULL;
}

static void join_operands(lw_scope *s, fuser *f, member candidate) {
    member *m = arena_copy(s, &f->memory, &candidate, 1, sizeof *m);
    const node *n = candidate.node;
    group alone = {candidate.footprint, m, m, 1, f->places[n->results->number]};
    group *own = arena_copy(s, &f->memory, &alone, 1, sizeof *own);
    if (!own) return;
    int rank = candidate.footprint.rank;
    /* An operand that broadcasts along the first axis can join only a region that has no batch. */
    for (int i = 0; i < n->operand_count; i++) {
        if (operand_batch_rank(n, i) == rank) continue;
        absorb_conversion(f, m, n->operands[i]);
        own = join_or_close(s, f, own, n->operands[i], 0);
    }
    for (int i = 0; i < n->operand_count; i++) own = join_or_close(s, f, own, n->operands[i], rank);
    for (int i = 0; i < n->result_count; i++) f->groups[n->results[i].number] = own;
}

/* A view of an array in memory is left to the region's ports, which read any strides. But a small
 * core that is used in several ways is better loaded once. */
static bool gains_from_a_tile(const fuser *f, const member *m) {
    if (m->role != JOINS_AS_VIEW) return m->role != STAYS_APART;
    const value *operand = m->node->operands[0];
    int64_t rows = core_rows(operand, m->footprint.rank);
    bool is_small = rows > 1 && rows <= LOADED_ONCE && rows == m->footprint.rows;
    return open_group_of(f, operand) || (is_small && f->uses[operand->number] > 1);
}

static void place_node(lw_scope *s, fuser *f, node *n) {
    if (n->primitive->flags & CAN_WAIT) {
        n->next = NULL;
        *f->end_of_waiting = n;
        f->end_of_waiting = &n->next;
        return;
    }
    if (n->has_effect) link_waiting(s, f);
    member candidate = member_for(s, n);
    if (gains_from_a_tile(f, &candidate))
        join_operands(s, f, candidate);
    else
        link_alone(s, f, n);
}

/* Until its own node is reached, a value's place is the GPU that all its readers have, if any. */
static void note_use(const fuser *f, const value *v, const device *reader) {
    bool is_first = f->uses[v->number]++ == 0;
    f->places[v->number] = is_first || f->places[v->number] == reader ? reader : NULL;
}

/* A region runs on one device, and leaves all its results there. So work on the host may join a
 * GPU's region only if nothing else reads what it makes. */
static const device *place_of(const fuser *f, const node *n) {
    if (n->primitive->perform || n->result_count == 0) return NULL;
    if (n->results->device) return n->results->device;
    const device *shared = f->places[n->results->number];
    for (int i = 1; i < n->result_count; i++)
        if (f->uses[n->results[i].number] > 0 && f->places[n->results[i].number] != shared)
            return NULL;
    return shared;
}

/* Finds the uses and the place of each value, and unlinks the nodes whose results have no use. */
static void survey(const fuser *f) {
    graph *g = f->graph;
    for (int i = 0; i < g->output_count; i++) note_use(f, g->outputs[i], NULL);
    for (node *n = g->last, *previous; n; n = previous) {
        previous = n->previous;
        bool is_needed = n->has_effect;
        for (int i = 0; i < n->result_count; i++) is_needed |= f->uses[n->results[i].number] > 0;
        if (!is_needed) graph_unlink(g, n);
        const device *place = place_of(f, n);
        for (int i = 0; i < n->result_count; i++) f->places[n->results[i].number] = place;
        for (int i = 0; is_needed && i < n->operand_count; i++) note_use(f, n->operands[i], place);
    }
}

void fuse(lw_scope *s, graph *g) {
    size_t mark = lw_scope_mark(s);
    fuser f = {g,
               scope_allocate(s, g->value_count, sizeof(int64_t)),
               scope_allocate(s, g->value_count, sizeof(group *)),
               scope_allocate(s, g->value_count, sizeof(region_value)),
               scope_allocate(s, g->value_count, sizeof(device *)),
               .end_of_waiting = &f.waiting};
    if (!scope_ok(s)) return;
    arena_init(&f.memory);
    survey(&f);
    node *n = g->first;
    g->first = g->last = NULL;
    for (node *next; n && scope_continues(s); n = next) {
        next = n->next;
        place_node(s, &f, n);
    }
    for (int i = 0; i < g->output_count; i++) close_group_of(s, &f, g->outputs[i]);
    link_waiting(s, &f);
    arena_destroy(&f.memory);
    lw_scope_rewind(s, mark, NULL, 0);
}
