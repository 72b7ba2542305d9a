#include "io/program/vocabulary.h"

#include <string.h>

#include "base/checked.h"
#include "io/program/format.h"
#include "lanewise/linalg.h"
#include "lanewise/symbolic.h"
#include "linalg/primary.h"
#include "registry.h"
#include "train/list_checks.h"

/* Once a version is released its list is closed. A later primitive goes in a new list, and so does
 * one whose attributes or meaning change, under a new name. */
/* clang-format off */
static const char *const new_in_version_1[] = {
    "abs", "acos", "acosh", "add", "argmax", "argmin", "argsort", "asin", "asinh", "atan", "atan2",
    "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "broadcast", "ceil", "check", "check_choices",
    "check_indices", "check_lengths", "check_range", "check_sizes", "checkpoint", "cholesky",
    "cofactors", "complex", "concat", "cond", "conj", "convert", "copysign", "cos", "cosh",
    "cumulative_prod", "cumulative_sum", "custom_jvp", "custom_linear", "det", "diagonal",
    "dim_from", "divide", "eig", "eigh", "eigvals", "eigvalsh", "equal", "erfc", "exchange_rows",
    "exp", "expm", "expm1", "floor", "floor_divide", "gather", "hermitian_function", "hessenberg",
    "hessenberg_factors", "hypot", "imag", "inv", "iota", "isfinite", "isinf", "isnan",
    "left_eigenvectors", "less", "less_equal", "log", "log10", "log1p", "log2", "logaddexp", "logm",
    "lu", "lyapunov", "matmul", "matrix_derivative", "max", "maximum", "min", "minimum", "multiply",
    "multiply_nonzero", "negative", "nextafter", "not_equal", "permute", "pow", "prod", "qr",
    "qr_r", "real", "recurrence", "remainder", "report_status", "reshape", "resolvent", "roots",
    "round", "scan", "scatter_add", "scatter_set", "schur", "searchsorted", "sign", "signbit",
    "sin", "sinh", "size", "slice", "slogdet", "solve", "solve_commutator", "solve_triangular",
    "sort", "split", "sqrt", "sqrtm", "stop_gradient", "subtract", "sum", "sum_bags", "svd",
    "svdvals", "tan", "tanh", "threefry", "to_device", "trunc", "warn", "where", "while_loop",
    NULL};
/* clang-format on */

static const char *const *const new_in_version[NEWEST_VERSION + 1] = {[1] = new_in_version_1};

static bool is_same_name(const char *a, const char *b) { return *a == *b && strcmp(a, b) == 0; }

int version_with(const primitive *p) {
    for (int version = 1; version <= NEWEST_VERSION; version++)
        for (const char *const *name = new_in_version[version]; *name; name++)
            if (is_same_name(*name, p->name)) return version;
    return 0;
}

const primitive *saved_primitive_named(lw_scope *s, const char *name, int version) {
    const primitive *const *p = registry;
    while (*p && !is_same_name((*p)->name, name)) p++;
    int first = *p ? version_with(*p) : 0;
    if (first == 0 || first > version)
        scope_fail(s, LW_ERROR_VALUE, "version %d has no operation \"%.60s\"", version, name);
    return scope_ok(s) ? *p : NULL;
}

static const char *const triangles[] = {[LW_HERMITIAN_PART] = "hermitian_part",
                                        [LW_LOWER_TRIANGLE] = "lower",
                                        [LW_UPPER_TRIANGLE] = "upper"};
static const char *const relations[] = {
    [LW_LESS] = "<",       [LW_LESS_EQUAL] = "<=", [LW_EQUAL] = "==",
    [LW_NOT_EQUAL] = "!=", [LW_GREATER] = ">",     [LW_GREATER_EQUAL] = ">="};
static const char *const errors[] = {[LW_ERROR_VALUE] = "value", [LW_ERROR_INDEX] = "index"};
static const char *const matrix_functions[] = {
    [PRIMARY_EXP] = "expm", [PRIMARY_LOG] = "logm", [PRIMARY_SQRT] = "sqrtm"};
static const char *const sum_rules[] = {[SUM_EQUALS] = "equals", [SUM_DIVIDES] = "divides"};

#define CHOICE_OF(names)                                                                           \
    { FORM_CHOICE, COUNT_OF(names), names }

/* An integer attribute of one of these names has the same form in every primitive. */
static const struct {
    const char *name;
    saved_form form;
} integer_forms[] = {
    {"core_rank", {FORM_RANK}},         {"index_count", {FORM_RANK}},
    {"list_rank", {FORM_RANK}},         {"slice_rank", {FORM_RANK}},
    {"argument_count", {FORM_COUNT}},   {"max_sweeps", {FORM_COUNT}},
    {"option", {FORM_COUNT}},           {"sequence_count", {FORM_COUNT}},
    {"state_count", {FORM_COUNT}},      {"balance", {FORM_FLAG}},
    {"descending", {FORM_FLAG}},        {"full_matrices", {FORM_FLAG}},
    {"reverse", {FORM_FLAG}},           {"right", {FORM_FLAG}},
    {"settled", {FORM_FLAG}},           {"undo", {FORM_FLAG}},
    {"unit_diagonal", {FORM_FLAG}},     {"function", CHOICE_OF(matrix_functions)},
    {"relation", CHOICE_OF(relations)}, {"rule", CHOICE_OF(sum_rules)},
    {"status", CHOICE_OF(errors)},      {"triangle", CHOICE_OF(triangles)},
};

saved_form form_of_field(const field *f) {
    static const form_kind usual[] = {
        [FIELD_INTEGER] = FORM_INTEGER, [FIELD_DIM] = FORM_SIZE,     [FIELD_DIMS] = FORM_SIZES,
        [FIELD_DTYPE] = FORM_DTYPE,     [FIELD_REAL] = FORM_REAL,    [FIELD_TEXT] = FORM_TEXT,
        [FIELD_GRAPH] = FORM_GRAPH,     [FIELD_FUNCTION] = FORM_RULE};
    for (int i = 0; f->kind == FIELD_INTEGER && i < COUNT_OF(integer_forms); i++)
        if (is_same_name(integer_forms[i].name, f->name)) return integer_forms[i].form;
    bool holds_dtypes = f->kind == FIELD_DIMS && is_same_name(f->name, "result_dtypes");
    return (saved_form){holds_dtypes ? FORM_DTYPES : usual[f->kind]};
}

phrase form_phrase(saved_form form) {
    static const char *const names[] = {
        [FORM_INTEGER] = "integer", [FORM_RANK] = "rank",   [FORM_COUNT] = "count",
        [FORM_FLAG] = "flag",       [FORM_CHOICE] = "",     [FORM_REAL] = "real",
        [FORM_TEXT] = "text",       [FORM_DTYPE] = "dtype", [FORM_DTYPES] = "dtypes",
        [FORM_SIZE] = "size",       [FORM_SIZES] = "sizes", [FORM_GRAPH] = "graph",
        [FORM_RULE] = "rule"};
    phrase text = {0};
    phrase_append(&text, "%s", names[form.kind]);
    for (int i = 0; i < form.choice_count; i++)
        if (form.choices[i])
            phrase_append(&text, "%s\"%s\"", text.length ? " or " : "", form.choices[i]);
    return text;
}

lw_dtype read_dtype(lw_scope *s, const json *name) {
    const char *text = json_string(s, "a dtype", name);
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (is_same_name(dtypes[dtype].name, text)) return (lw_dtype)dtype;
    scope_fail(s, LW_ERROR_VALUE, "\"%.60s\" is not a dtype", text);
    return LW_BOOL;
}
