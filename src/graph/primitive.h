/* A primitive is one constant descriptor, beside its rules. Passes follow descriptor pointers and
 * never switch on an operation.
 *
 * Every primitive acts on the last few axes of each operand, its core, and its attributes speak of
 * the core alone. The axes before it are batch axes, which broadcast among the operands as in NumPy
 * and lead every result. That is all that vmap needs to know. */
#ifndef LANEWISE_GRAPH_PRIMITIVE_H
#define LANEWISE_GRAPH_PRIMITIVE_H

#include "graph/attributes.h"
#include "region/region.h"

typedef struct primitive primitive;
struct node;
struct caster;

/* One use of a primitive, as its rules see it. */
typedef struct {
    const primitive *primitive;
    const void *attributes;
    int operand_count;
    lw_array *const *operands;
    lw_array **results;
    int batch_rank;
    lw_dim batch[LW_MAX_RANK];
    const device *device; /* of the operands that are not on the host, and so of the results */
} call;

typedef enum {
    /* It is never dropped, merged or reordered. Its first operand is a bool that says for which
     * items it happens. */
    HAS_EFFECT = 1,
    /* Nothing depends on when it happens, so work that is done in pieces may save it for the end.
     */
    CAN_WAIT = 2,
    /* Its jvp rule sets the results too, having computed them on the way. */
    JVP_GIVES_RESULTS = 4,
    /* Its view rule can fail, where it merges axes that are not evenly spaced together. */
    VIEW_MAY_COPY = 8,
    /* Its `perform` takes arrays on any device. Any other is given copies on the host. */
    PERFORMS_ANYWHERE = 16,
    /* An effect that a derivative may not carry out again in order to learn its results. */
    HAPPENS_ONCE = 32
} primitive_flags;

/* What autocast makes of a primitive's operands. Float64 is never touched. */
typedef enum {
    PRECISION_AS_TRACED, /* they get back the dtypes that they were traced with */
    PRECISION_FLOAT32,   /* half precision is widened */
    PRECISION_WIDEST,    /* they take the widest dtype among them */
    PRECISION_HALF       /* they are rounded to half precision, and so is the float32 result */
} precision_class;

enum { ANY_COUNT = -1 };

struct primitive {
    const char *name;
    int operand_count; /* or ANY_COUNT */
    int result_count;  /* or ANY_COUNT, with the rule below */
    int (*result_count_of)(const void *attributes);
    primitive_flags flags;
    attribute_schema attributes;
    const void *variant; /* tells the members of a family apart, to the rules that they share */

    int core_rank; /* of every operand, unless the next rule is given */
    int (*core_rank_of)(const void *attributes, int operand);

    /* Checks the operands' dtypes and cores, and calls declare_result for each result. It sees
     * traced operands and symbolic sizes, and must not look at values. */
    void (*shape)(lw_scope *s, call *c);

    /* One of these three computes it, from concrete operands. */
    /* Emits the steps from the region's inputs to its outputs. */
    void (*lower)(lw_scope *s, const call *c, region *r);
    /* Sets the core strides of a result that shares the operand's memory, and may move its data.
     * It returns false if strides cannot express it, and is then given a row-major copy. */
    bool (*view)(const call *c, const lw_array *operand, lw_array *result);
    /* Works on the host: it carries out an effect, or allocates and fills the results itself. */
    void (*perform)(lw_scope *s, const call *c);
    /* Whether `perform` would only apply other primitives, whatever the values. The compiler then
     * calls it on traced operands, so that those fuse with their surroundings. */
    bool (*can_inline)(const call *c);

    /* Only for a primitive that holds graphs, which takes vmap into them, or that can do better
     * than to repeat a shared operand. It is given the node of one item, and operands of which at
     * least one is batched. */
    void (*batch)(lw_scope *s, const struct node *n, lw_array **operands, lw_array **results);

    precision_class precision; /* unless the next rule is given */
    precision_class (*precision_of)(const struct node *n);
    /* For PRECISION_HALF: the attributes of a use whose operands need no more rounding. */
    const void *settled;
    /* Only for a primitive that holds graphs or functions, and takes autocast into them. */
    void (*autocast)(lw_scope *s, struct caster *c, const struct node *n, lw_array **operands,
                     lw_array **results);

    /* The derivative rules are written in the ordinary vocabulary. NULL stands for zero, on the way
     * in and on the way out, and only floating-point arrays have anything else. */
    /* Sets the results' tangents, given a call whose results are known. They must be linear in the
     * operands' tangents, of which at least one is not zero, and need only broadcast to the
     * results' shapes. */
    void (*jvp)(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result_tangents);
    /* For a primitive that is linear in some operands: sets their cotangents, by the adjoint under
     * the real inner product Re <x, y>. Those operands and the results have only dtypes and shapes.
     * At least one result's cotangent is not zero. Axes along which an operand was broadcast are
     * summed afterwards, so a rule may leave them. */
    void (*transpose)(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                      lw_array **cotangents);
};

static inline int core_rank_of(const primitive *p, const void *attributes, int operand) {
    return p->core_rank_of ? p->core_rank_of(attributes, operand) : p->core_rank;
}

static inline int result_count_of(const primitive *p, const void *attributes) {
    return p->result_count_of ? p->result_count_of(attributes) : p->result_count;
}

/* For shape rules. */
static inline const lw_dim *core_shape(const call *c, int operand) {
    const lw_array *x = c->operands[operand];
    return x->shape + x->rank - core_rank_of(c->primitive, c->attributes, operand);
}
void declare_result(lw_scope *s, call *c, int index, lw_dtype dtype, int core_rank,
                    const lw_dim *core);
/* Whether the operands from `first` on share one dtype, of one of `kinds`. */
bool require_dtypes(lw_scope *s, const call *c, int first, dtype_kinds kinds);

/* For transpose rules: whether the call is linear in this operand. */
static inline bool is_linear(const lw_array *operand) { return !operand->data && !operand->value; }

/* The first operand for an effect that a composite applies now: true, unless a branch or a loop is
 * being traced, which some items may not take. */
lw_array *effect_predicate(void);

/* Records the primitive in the trace that it belongs to, or else runs it. After an error every
 * result is poison. */
void apply_into(lw_scope *s, const primitive *p, const void *attributes, int operand_count,
                lw_array *const *operands, lw_array **results);

/* The same, for a primitive with a fixed number of operands and at most one result. */
static inline lw_array *apply(lw_scope *s, const primitive *p, const void *attributes,
                              lw_array *const *operands) {
    lw_array *result = poison;
    apply_into(s, p, attributes, p->operand_count, operands, &result);
    return result;
}

#endif
