#include "compile/footprint.h"

#include "base/checked.h"
#include "graph/dispatch.h"

enum {
    SMALL_CORE = 1024,
    FOLDED_CORE = 8192,     /* too little work to share among threads */
    LONG_CORE = 32768,      /* a few of these fit in the second-level cache, one item at a time */
    MANY_ITEMS = 16,        /* enough to fill lanes, and to keep threads busy */
    LARGEST_PRODUCT = 4096, /* multiply-adds, with many items */
    LARGEST_LONE_PRODUCT = 512 /* and with few */
};

/* A size that is symbolic or zero is too large for any tile. */
static int64_t times_size(int64_t rows, lw_dim size) {
    return dim_is_symbolic(size) || size == 0 ? INT64_MAX : saturating_multiply(rows, size);
}

static int64_t product_of(int count, const lw_dim *sizes) {
    int64_t product = 1;
    for (int i = 0; i < count; i++) product = times_size(product, sizes[i]);
    return product;
}

int64_t core_rows(const value *v, int batch_rank) {
    return product_of(v->rank - batch_rank, v->shape + batch_rank);
}

static bool has_many_items(footprint f) { return product_of(f.rank, f.batch) >= MANY_ITEMS; }

static bool fits(footprint f) {
    if (f.has_lanes) return f.rows <= SMALL_CORE;
    return f.rows <= (has_many_items(f) ? LONG_CORE : f.has_folds ? FOLDED_CORE : SMALL_CORE);
}

static footprint narrowed(footprint f, int rank) {
    int64_t moved = product_of(f.rank - rank, f.batch + rank);
    f.rows = f.has_lanes && moved > 1 ? INT64_MAX : saturating_multiply(f.rows, moved);
    f.rank = rank;
    return f;
}

int shared_batch_rank(footprint a, footprint b) {
    int rank = 0;
    while (rank < a.rank && rank < b.rank && a.batch[rank] == b.batch[rank]) rank++;
    return rank;
}

bool footprints_join(footprint *joint, footprint other, int rank) {
    rank = (int)smaller(rank, shared_batch_rank(*joint, other));
    footprint both = narrowed(*joint, rank);
    both.rows = larger(both.rows, narrowed(other, rank).rows);
    both.has_folds |= other.has_folds;
    both.has_lanes |= other.has_lanes;
    if (fits(both)) *joint = both;
    return fits(both);
}

static int batch_rank_of(const node *n) {
    int rank = 0;
    for (int i = 0; i < n->operand_count; i++) rank = (int)larger(rank, operand_batch_rank(n, i));
    return rank;
}

call call_of_node(lw_scope *s, const node *n) {
    array_list results = list_new(s, n->result_count);
    for (int i = 0; i < results.count; i++) results.items[i] = array_like_value(s, &n->results[i]);
    call c = {n->primitive,     n->attributes,
              n->operand_count, arrays_like_values(s, n->operand_count, n->operands).items,
              results.items,    batch_rank_of(n)};
    shape_copy(c.batch, c.batch_rank, n->results[0].shape);
    return c;
}

static bool is_small_product(const region *r, footprint f) {
    int64_t work = r->inputs[0]->rows * r->inputs[1]->shape[1];
    return dtype_is(r->outputs[0]->dtype, KINDS_INEXACT) &&
           work <= (has_many_items(f) ? LARGEST_PRODUCT : LARGEST_LONE_PRODUCT);
}

/* A primitive says nothing about fusion. The steps that it lowers to say it all. */
static void read_steps(member *m, const region *r) {
    m->kind = r->steps->kind;
    m->op = r->steps->op;
    m->footprint.has_folds = m->kind == STEP_REDUCE;
    m->only_converts = m->kind == STEP_CONVERT && !r->steps->next;
    if (!is_whole_array(m->kind)) m->role = JOINS_AS_STEPS;
    if (m->kind == STEP_REDUCE || m->kind == STEP_CONCAT ||
        (m->kind == STEP_PRODUCT && is_small_product(r, m->footprint)))
        m->role = JOINS_IN_PLACE_OF;
    for (const region_step *step = r->steps; step; step = step->next)
        m->footprint.has_lanes |= step->kind == STEP_LANES || step->kind == STEP_PRODUCT;
}

/* A symbolic size that meets a fixed one gives the fixed one, after a check. The batch then looks
 * as if it could move into a core, which the operand's cannot. */
static bool hides_a_symbol(const node *n, footprint f) {
    for (int i = 0; i < n->operand_count; i++)
        for (int own = operand_batch_rank(n, i), axis = 0; axis < own; axis++)
            if (dim_is_symbolic(n->operands[i]->shape[axis]) &&
                !dim_is_symbolic(f.batch[f.rank - own + axis]))
                return true;
    return false;
}

member member_for(lw_scope *s, node *n) {
    member m = {n, STAYS_APART};
    const primitive *p = n->primitive;
    if (p->perform || n->operand_count == 0) return m;
    if (attributes_are_symbolic(&p->attributes, n->attributes)) return m;

    footprint *f = &m.footprint;
    *f = (footprint){batch_rank_of(n), n->results[0].shape, .has_folds = !p->view}; /* it may */
    for (int i = 0; i < n->operand_count; i++)
        f->rows = larger(f->rows, core_rows(n->operands[i], operand_batch_rank(n, i)));
    for (int i = 0; i < n->result_count; i++)
        f->rows = larger(f->rows, core_rows(&n->results[i], f->rank));
    if (!fits(*f) || hides_a_symbol(n, *f)) return m;

    if (p->view) {
        m.role = JOINS_AS_VIEW;
        return m;
    }
    size_t mark = lw_scope_mark(s);
    call c = call_of_node(s, n);
    region r;
    call_lower(s, &c, &r);
    if (scope_ok(s)) read_steps(&m, &r);
    if (!fits(*f)) m.role = STAYS_APART;
    region_destroy(&r);
    lw_scope_rewind(s, mark, NULL, 0);
    return m;
}
