/* lanewise inspect FILE: the arrays in a file, or the signature and the weights of a program. */
#include <inttypes.h>
#include <stdio.h>

#include "base/checked.h"
#include "command.h"
#include "io/program/program.h"
#include "shape/expression.h"

enum { WIDEST_COLUMN = 40 };

/* Names come from the file, and must not be able to steer a terminal. Returns the width. */
static int print_name(const char *name) {
    int width = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        bool is_high_control = c[0] == 0xC2 && c[1] >= 0x80 && c[1] < 0xA0;
        c += is_high_control;
        if (*c < ' ' || *c == 0x7F || is_high_control) {
            width += printf("\\x%02x", *c);
        } else {
            putchar(*c);
            width += (*c & 0xC0) != 0x80;
        }
    }
    return width;
}

static int widened(int column, const char *name) {
    return (int)larger(column, smaller((int64_t)strlen(name), WIDEST_COLUMN));
}

static void print_row(int column, const char *name, lw_dtype dtype, int rank, const lw_dim *shape) {
    printf("  ");
    int padding = (int)larger(column - print_name(name), 0) + (*name ? 2 : 0);
    printf("%*s%s ", padding, "", lw_dtype_name(dtype));
    print_name(shape_phrase(rank, shape).chars);
    putchar('\n');
}

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

static void print_total(int64_t count, int64_t bytes) {
    printf("%" PRId64 " array%s, %" PRId64 " byte%s\n", count, plural(count), bytes, plural(bytes));
}

static void print_arrays(const catalog *c) {
    int column = 0;
    int64_t bytes = 0;
    for (int i = 0; i < c->count; i++) {
        column = widened(column, c->arrays[i].name);
        bytes = saturating_add(bytes, c->arrays[i].size);
    }
    printf("%s: ", format_name(c->format));
    print_total(c->count, bytes);
    for (const stored_array *each = c->arrays; each < c->arrays + c->count; each++)
        print_row(column, each->name, each->dtype, each->rank, each->shape);
}

/* Programs */

static void print_side(const char *heading, int count, const lw_named_spec *specs) {
    int column = 0;
    for (int i = 0; i < count; i++) column = widened(column, specs[i].name);
    printf("%s:%s\n", heading, count ? "" : " none");
    for (int i = 0; i < count; i++)
        print_row(column, specs[i].name, specs[i].dtype, specs[i].rank, specs[i].shape);
}

static void print_bounds(lw_scope *s, lw_dim symbol, void *printed) {
    (void)s;
    if (++*(int *)printed == 1) puts("sizes:");
    dim_range range = dim_bounds(symbol);
    printf("  %" PRId64 " <= ", range.low);
    print_name(symbol_name(expression_of(symbol)));
    if (range.high != INT64_MAX) printf(" <= %" PRId64, range.high);
    putchar('\n');
}

static void print_sizes(lw_scope *s, const lw_program_info *info) {
    dim_bindings seen = {0};
    int printed = 0;
    for (int i = 0; i < info->input_count + info->output_count; i++) {
        lw_named_spec spec =
            i < info->input_count ? info->inputs[i] : info->outputs[i - info->input_count];
        for (int axis = 0; axis < spec.rank; axis++)
            visit_symbols(s, spec.shape[axis], &seen, print_bounds, &printed);
    }
}

/* With NULL, those that are in none. */
static void print_group(const lw_program_info *info, const char *group) {
    int count = 0, column = 0;
    int64_t bytes = 0;
    for (const lw_weight *w = info->weights; w < info->weights + info->weight_count; w++) {
        column = widened(column, w->name);
        count += w->group == group;
        bytes += w->group == group ? array_bytes(w->array) : 0;
    }
    if (!group && count == 0) return;
    printf("%s", group ? "group " : info->group_count ? "other weights" : "weights");
    print_name(group ? group : "");
    printf(": ");
    print_total(count, bytes);
    for (const lw_weight *w = info->weights; w < info->weights + info->weight_count; w++)
        if (w->group == group)
            print_row(column, w->name, w->array->dtype, w->array->rank, w->array->shape);
}

static void print_program(lw_scope *s, const lw_program *p) {
    const lw_program_info *info = &p->info;
    printf("program: version %d of the format\n", info->version);
    print_side("inputs", info->input_count, info->inputs);
    print_side("outputs", info->output_count, info->outputs);
    print_sizes(s, info);
    for (int i = 0; i < info->group_count; i++) print_group(info, info->groups[i]);
    print_group(info, NULL);
    int64_t count = 0, bytes = 0;
    for (const program_array *each = p->first; each; each = each->next) {
        if (strncmp(each->name, CONSTANT_PREFIX, strlen(CONSTANT_PREFIX)) != 0) continue;
        count++;
        bytes += array_bytes(each->array);
    }
    printf("constants: ");
    print_total(count, bytes);
    printf("samples: %d\n", info->sample_count);
}

exit_code inspect_command(const command_host *host, int count, char *const *arguments) {
    (void)host;
    for (int i = 0; i < count; i++)
        if (arguments[i][0] == '-') return reject_argument(arguments[i]);
    if (count != 1) return misuse("inspect: takes one file");
    lw_scope *s = scope_for_command();
    catalog c = catalog_read(s, input_open(s, arguments[0]));
    const lw_program *p =
        catalog_metadata(&c, part_keys[PART_VERSION]) ? program_in_catalog(s, &c) : NULL;
    if (blame_file(s, "inspect", arguments[0])) {
        if (p)
            print_program(s, p);
        else
            print_arrays(&c);
    }
    return finish_command(s);
}
