#include "compile/in_place.h"

#include "base/memory.h"
#include "devices/devices.h"
#include "graph/dispatch.h"
#include "graph/trace.h"
#include "ops/gather.h"

/* Below these, a copy is as quick as saving the slices. */
enum { SMALLEST_BORROWED = 64 << 10, LEAST_GAIN = 4 };

/* Runs an ordinary scatter, whose result has been declared. */
static void run_scatter(lw_scope *s, const call *c, bool is_in_place) {
    lw_array *table = c->operands[0], *result = c->results[0];
    if (!is_in_place) {
        call_execute(s, c);
        return;
    }
    array_set_row_major(result);
    result->owner = object_retain(table->owner);
    result->data = table->data;
    region r;
    call_lower(s, c, &r);
    device_run(s, &r, c->operands, c->results);
    region_destroy(&r);
}

/* Loans */

/* What a lent array holds in place of memory: the scatter that undoes the other. */
typedef struct {
    trace_token token;
    table_attributes attributes;
    int operand_count;
    lw_array *operands[];
} loan;

static void destroy_loan(object *self) {
    loan *l = (loan *)self;
    for (int i = 0; i < l->operand_count; i++) lw_release(l->operands[i]);
    memory_free(l);
}

/* Returns the table's successor, or NULL if another thread has begun to use it meanwhile. */
static lw_array *borrow(lw_scope *s, const call *c, long holders) {
    const table_attributes *a = c->attributes;
    lw_array *table = c->operands[0], *successor = array_like(s, table);
    array_list undoing = list_copy(s, list_view(c->operand_count, c->operands));
    /* The indices may be memory that the caller will reuse. */
    for (int i = 2; i < undoing.count; i++)
        undoing.items[i] = device_duplicate(s, undoing.items[i]);
    lw_array *slices = gather(s, table, (int)a->slice_rank, list_tail(undoing, 2));
    if (!scope_ok(s) || !array_is_exclusive(table, holders)) return NULL;
    loan *l = memory_allocate(s, (int64_t)(sizeof *l + (size_t)undoing.count * sizeof(lw_array *)));
    if (!l) return NULL;

    *l = (loan){{.fate = "has lent its memory to an update of it"}, *a, undoing.count};
    object_init(&l->token.header, destroy_loan);
    undoing.items[0] = successor;
    undoing.items[1] = slices;
    for (int i = 0; i < undoing.count; i++) lw_retain(l->operands[i] = undoing.items[i]);
    array_set_row_major(successor);
    successor->owner = table->owner;
    successor->data = table->data;
    trace_attach_to_nothing(table, &l->token);
    return successor;
}

/* The update may still be under way on another thread, but only in slices that this overwrites. */
void reclaim_if_lent(lw_scope *s, lw_array *x) {
    if (!x->owner || x->owner->destroy != destroy_loan || !scope_ok(s)) return;
    loan *l = (loan *)x->owner;
    const scope_host *host = s->host;
    s->host = NULL; /* so that no other thread gets a turn */
    size_t mark = lw_scope_mark(s);
    lw_array *rebuilt;
    call c = {&scatter_set_primitive, &l->attributes, l->operand_count, l->operands, &rebuilt};
    if (call_infer(s, &c)) run_scatter(s, &c, array_is_exclusive(l->operands[0], 1));
    if (scope_ok(s)) {
        x->owner = object_retain(rebuilt->owner);
        x->data = rebuilt->data;
        x->value = NULL;
        object_release(&l->token.header);
    }
    lw_scope_rewind(s, mark, NULL, 0);
    s->host = host;
}

/* The primitives. Only the compiler makes them, so they are not in the registry. */

typedef struct {
    table_attributes ordinary; /* first, for the ordinary rules */
    int64_t lenders;
} in_place_attributes;

static int in_place_core_rank(const void *attributes, int operand) {
    return scatter_set_primitive.core_rank_of(attributes, operand);
}

static void in_place_shape(lw_scope *s, call *c) {
    const primitive *own = c->primitive, *ordinary = own->variant;
    c->primitive = ordinary;
    ordinary->shape(s, c);
    c->primitive = own;
}

static bool is_worth_borrowing(const call *c) {
    int64_t size = array_size(c->operands[0]);
    return c->batch_rank == 0 && size * dtype_size(c->operands[0]->dtype) >= SMALLEST_BORROWED &&
           array_size(c->operands[1]) <= size / LEAST_GAIN;
}

/* At the table's last use the evaluator holds one reference to it. */
static void in_place_perform(lw_scope *s, const call *c) {
    long holders = 1 + ((const in_place_attributes *)c->attributes)->lenders;
    lw_array *table = c->operands[0], *result = c->results[0];
    call ordinary = *c;
    ordinary.primitive = c->primitive->variant;
    bool suits = table->device == result->device && array_size(table) > 0 &&
                 array_is_row_major(table) &&
                 shape_equal(table->rank, table->shape, result->rank, result->shape);
    lw_array *successor = NULL;
    if (suits && holders > 1 && is_worth_borrowing(c) && array_is_exclusive(table, holders))
        successor = borrow(s, c, holders);
    array_list operands = list_copy(s, list_view(c->operand_count, c->operands));
    if (!scope_ok(s)) return;
    if (successor) operands.items[0] = successor;
    ordinary.operands = operands.items;
    run_scatter(s, &ordinary, successor || (suits && array_is_exclusive(table, 1)));
}

#define IN_PLACE(text, ordinary_primitive)                                                         \
    .name = (text), .operand_count = ANY_COUNT, .result_count = 1, .flags = PERFORMS_ANYWHERE,     \
    .attributes = SCHEMA(in_place_attributes, FIELD(table_attributes, index_count, FIELD_INTEGER), \
                         FIELD(table_attributes, slice_rank, FIELD_INTEGER),                       \
                         FIELD(table_attributes, list_rank, FIELD_INTEGER),                        \
                         FIELD(in_place_attributes, lenders, FIELD_INTEGER)),                      \
    .variant = &(ordinary_primitive), .core_rank_of = in_place_core_rank, .shape = in_place_shape, \
    .perform = in_place_perform

static const primitive set_in_place = {IN_PLACE("scatter_set", scatter_set_primitive)};
static const primitive add_in_place = {IN_PLACE("scatter_add", scatter_add_primitive)};

void scatter_in_place(lw_scope *s, graph *g, int lenders) {
    /* For each value, whether it is an argument that nothing further on reads. */
    bool *is_spare = scope_allocate(s, g->value_count, sizeof *is_spare);
    if (!is_spare) return;
    for (int i = 0; i < g->input_count; i++) is_spare[g->inputs[i]->number] = true;
    for (int i = 0; i < g->output_count; i++) is_spare[g->outputs[i]->number] = false;
    for (node *n = g->last; n; n = n->previous) {
        if (n->primitive == &scatter_set_primitive || n->primitive == &scatter_add_primitive) {
            in_place_attributes own = {*(const table_attributes *)n->attributes,
                                       is_spare[n->operands[0]->number] ? lenders : 0};
            const void *kept = arena_copy(s, &g->memory, &own, 1, sizeof own);
            if (!kept) return;
            n->attributes = kept;
            n->primitive = n->primitive == &scatter_set_primitive ? &set_in_place : &add_in_place;
        }
        for (int i = 0; i < n->operand_count; i++) is_spare[n->operands[i]->number] = false;
    }
}
