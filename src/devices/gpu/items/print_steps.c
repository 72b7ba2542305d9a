#include <inttypes.h>
#include <string.h>

#include "devices/gpu/items/chunks.h"
#include "devices/gpu/items/lane_text.h"
#include "devices/gpu/items/printer.h"

enum { LONGEST_UNROLLED = 36, MOST_COPY_AXES = 8 };

static int pitch_of(const printer *p) {
    return p->plan->placement == INTERLEAVED ? INTERLEAVED_ITEMS : 1;
}

phrase row_of(const printer *p, const slot *value, const char *row) {
    phrase text = {0};
    phrase_append(&text, "v%d[%s", value->number, pitch_of(p) > 1 ? "SCRATCH_GLOBAL * (" : "");
    if (value->first_row) phrase_append(&text, "%" PRId64 " + ", value->first_row);
    phrase_append(&text, "%s%s]", row, pitch_of(p) > 1 ? ")" : "");
    return text;
}

void print_loop(printer *p, int64_t count, bool keeps_rows) {
    if (p->plan->placement != IN_GROUP) {
        bool unrolls = p->plan->placement == IN_THREAD && count <= LONGEST_UNROLLED;
        write_text(&p->body, "    %sfor (int row = 0; row < %" PRId64 "; row++) ",
                   unrolls ? "UNROLLED " : "", count);
        return;
    }
    if (p->touched == ANY_ROWS || (p->touched == OWN_ROWS && !keeps_rows))
        write_text(&p->body, "    group_barrier();\n");
    p->touched = keeps_rows ? OWN_ROWS : ANY_ROWS;
    write_text(&p->body, "    for (int row = thread_id(); row < %" PRId64 "; row += group_size()) ",
               count);
}

static void print_elementwise(printer *p, const region_step *step) {
    const slot *operand = step->slots[step->input_count - 1], *result = step_result(step);
    bool keeps_rows = true, is_single = result->rows == 1 && p->plan->placement != IN_GROUP;
    for (int i = 0; i <= step->input_count; i++) keeps_rows &= step->slots[i]->first_row == 0;
    const char *row = is_single ? "0" : "row", *from = source_dtype_name(operand->dtype);
    if (is_single)
        write_text(&p->body, "    ");
    else
        print_loop(p, result->rows, keeps_rows);
    write_text(&p->body, "%s = ", row_of(p, result, row).chars);
    if (step->kind == STEP_MAP)
        write_text(&p->body, "%s_%s(", from, scalar_op_name(step->op));
    else
        write_text(&p->body, "%s_from_%s(", source_dtype_name(result->dtype), from);
    for (int i = 0; i < step->input_count; i++)
        write_text(&p->body, "%s%s", i ? ", " : "", row_of(p, step->slots[i], row).chars);
    write_text(&p->body, ");\n");
}

/* Copies */

/* How often the first `length` runs repeat, each time moved on by as much as the second time. */
static int64_t count_repeats(const row_run *runs, int64_t count, int64_t length) {
    int64_t i = length;
    for (; i < count; i++) {
        row_run a = runs[i - length], b = runs[i];
        if (a.count != b.count || a.from_step != b.from_step || a.to_step != b.to_step ||
            b.from - a.from != runs[length].from - runs[0].from ||
            b.to - a.to != runs[length].to - runs[0].to)
            break;
    }
    return i / length;
}

static void print_copied_row(printer *p, const slot *value, int64_t first, layout axes) {
    write_text(&p->body, "v%d[%d * (%" PRId64, value->number, pitch_of(p),
               value->first_row + first);
    int64_t inner = 1;
    for (int i = 0; i < axes.rank; inner *= axes.axes[i++].size)
        write_text(&p->body, " + row / %" PRId64 " %% %" PRId64 " * %" PRId64, inner,
                   axes.axes[i].size, axes.axes[i].stride);
    write_text(&p->body, ")]");
}

/* Prints as many runs as make one strided block, and returns their number. */
static int64_t print_block(printer *p, const region_step *copy, const row_run *runs,
                           int64_t count) {
    layout_axis from[MOST_COPY_AXES] = {{runs->count, runs->from_step}};
    layout_axis to[MOST_COPY_AXES] = {{runs->count, runs->to_step}};
    int64_t length = 1, repeats;
    int rank = 1;
    for (; rank < MOST_COPY_AXES && (repeats = count_repeats(runs, count, length)) > 1; rank++) {
        from[rank] = (layout_axis){repeats, runs[length].from - runs->from};
        to[rank] = (layout_axis){repeats, runs[length].to - runs->to};
        length *= repeats;
    }
    print_loop(p, length * runs->count, false);
    print_copied_row(p, copy->slots[1], runs->to, (layout){rank, to});
    write_text(&p->body, " = ");
    print_copied_row(p, copy->slots[0], runs->from, (layout){rank, from});
    write_text(&p->body, ";\n");
    return length;
}

static void print_copy(printer *p, const region_step *copy) {
    for (int64_t done = 0; done < copy->run_count;) {
        if (done > 0) p->touched = NOTHING; /* the blocks are disjoint */
        done += print_block(p, copy, copy->runs + done, copy->run_count - done);
    }
}

/* Each round combines term i with term i + ceil(n / 2), as the CPU does. */
static void print_fold(printer *p, const region_step *fold) {
    const slot *terms = fold->slots[0], *result = fold->slots[1];
    int64_t width = result->rows, count = terms->rows / width;
    do {
        int64_t pairs = count / 2;
        count -= pairs;
        const slot *folded = count == 1 ? result : fold->slots[2];
        phrase own = row_of(p, terms, "row"), partner = {0};
        phrase_append(&partner, "row + %" PRId64, count * width);
        print_loop(p, count * width, false);
        write_text(&p->body, "%s = ", row_of(p, folded, "row").chars);
        if (pairs < count)
            write_text(&p->body, "row >= %" PRId64 " ? %s : ", pairs * width, own.chars);
        write_text(&p->body, "%s_%s(%s, %s);\n", source_dtype_name(result->dtype),
                   scalar_op_name(fold->op), own.chars, row_of(p, terms, partner.chars).chars);
        terms = folded;
    } while (count > 1);
}

/* Lane kernels */

phrase lane_suffix(const region_step *lanes) {
    phrase suffix = {0};
    phrase_append(&suffix, "%s_%s", lane_text_name(lanes->kernel),
                  source_dtype_name(lanes->element));
    return suffix;
}

static void print_lane_scratch(printer *p, const region_step *lanes) {
    lw_dtype real = lanes->slots[0]->dtype;
    const char *name = source_dtype_name(real);
    int64_t offset =
        real == LW_FLOAT32 ? p->plan->float_scratch_offset : p->plan->double_scratch_offset;
    if (p->plan->placement == IN_THREAD)
        write_text(&p->body, "        %s_t room[%" PRId64 "];\n", name,
                   larger(lane_scratch_size(lanes), 1));
    else
        write_text(&p->body, "        GLOBAL %s_t *room = SLOT(%s_t, %" PRId64 ");\n", name, name,
                   offset);
}

/* The problem is given word by word, which is exact for its floats too. */
static void print_lanes(printer *p, const region_step *lanes) {
    int32_t words[sizeof(lane_problem) / sizeof(int32_t)];
    memcpy(words, lanes->problem, sizeof words);
    phrase suffix = lane_suffix(lanes);
    write_text(&p->body,
               "    {\n        union { int words[%d]; lane_problem_%s problem; } given = {{",
               COUNT_OF(words), suffix.chars);
    for (int i = 0; i < COUNT_OF(words); i++)
        write_text(&p->body, "%s%" PRId32, i ? ", " : "", words[i]);
    write_text(&p->body, "}};\n        argument_list_%s io = {{", suffix.chars);
    for (int i = 0; i < lanes->input_count + lanes->output_count; i++)
        write_text(&p->body, "%s&%s", i ? ", " : "", row_of(p, lanes->slots[i], "0").chars);
    write_text(&p->body, "}, %d};\n", pitch_of(p));
    print_lane_scratch(p, lanes);
    write_text(
        &p->body,
        "        workspace_%s work = {room};\n        %s_%s(given.problem, &io, &work);\n    }\n",
        suffix.chars, lane_text_name(lanes->kernel), suffix.chars);
}

void print_step(printer *p, const region_step *step) {
    switch (step->kind) {
    case STEP_LANES: print_lanes(p, step); break;
    case STEP_COPY: print_copy(p, step); break;
    case STEP_FOLD: print_fold(p, step); break;
    default: print_elementwise(p, step); break;
    }
}
