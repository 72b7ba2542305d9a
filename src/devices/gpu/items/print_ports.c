#include <inttypes.h>

#include "devices/gpu/items/printer.h"

/* Of an item, in one pass through local memory: a line of a GPU's cache. */
enum { STAGED_BYTES = 128 };

/* Returns its number. */
static int add_word(printer *p, int64_t word) {
    write_chars(&p->words, (const char *)&word, sizeof word);
    return (int)(p->words.length / sizeof word) - 1;
}

void print_indices(printer *p) {
    int last = p->batch.rank - 1;
    for (int i = 0; i < last; i++)
        write_text(&p->body, "    int64_t i%d = split_position(&position, WORD(%d));\n", i,
                   add_word(p, p->batch.sizes[i]));
    write_text(&p->body, "    int64_t i%d = position, start;\n", last);
}

/* What every item shares is read by all threads at once, and needs no help. A CPU gains nothing
 * either, and must not have barriers beside a lane kernel: PoCL 3.1 then miscompiles loops that
 * threads leave at different times. */
static bool port_is_staged(const printer *p, int port) {
    if (p->plan->has_lanes && gpu_emulates_local_memory(p->job->device)) return false;
    const slot *value = port_slot(p->job->region, port);
    return p->plan->placement == IN_THREAD && value->rows > 1 && !value->is_shared &&
           port_array(p->job, port)->device;
}

static void print_start(printer *p, int port) {
    write_text(&p->body, "    start = WORD(%d)",
               add_word(p, array_start(port_array(p->job, port))));
    for (int i = 0; i < p->batch.rank; i++)
        write_text(&p->body, " + i%d * WORD(%d)", i,
                   add_word(p, port_stride(p->job, port, &p->batch, i)));
    write_text(&p->body, ";\n");
}

/* Where `row` is in an item. The strides of a core that is row-major are constants. */
static const char *row_offset(printer *p, int port) {
    layout_axis axes[LW_MAX_RANK + 1];
    layout core = port_core(p->job, port, axes);
    int size = dtype_size(port_array(p->job, port)->dtype);
    writer text = {p->body.scope};
    if (core.rank == 1 && (axes[0].stride == size || axes[0].size == 1)) {
        write_text(&text, "row * %d", size);
    } else {
        int64_t inner = 1;
        for (int i = 0; i < core.rank; inner *= axes[i++].size)
            write_text(&text, "%srow / %" PRId64 " %% %" PRId64 " * WORD(%d)", i ? " + " : "",
                       inner, axes[i].size, add_word(p, axes[i].stride));
    }
    return text.chars ? text.chars : "";
}

static void print_staged(printer *p, int port, int buffer, const char *offset) {
    const slot *value = port_slot(p->job->region, port);
    int size = dtype_size(value->dtype);
    int64_t passes = divide_up(slot_bytes(value), STAGED_BYTES),
            most = divide_up(value->rows, passes);
    p->stage_bytes = larger(p->stage_bytes, (most | 1) * size);
    for (int64_t first = 0; first < value->rows; first += most)
        write_text(
            &p->body, "    %s_STAGED(%s_t, v%d, %" PRId64 ", %" PRId64 ", b%d, start, %s);\n",
            port < p->job->region->input_count ? "LOAD" : "STORE", source_dtype_name(value->dtype),
            value->number, first, smaller(most, value->rows - first), buffer, offset);
}

static void print_by_value(printer *p, int port) {
    const slot *value = port_slot(p->job->region, port);
    int64_t words[2];
    port_value(p->job, port, words);
    int low = add_word(p, words[0]);
    int high = value->dtype == LW_COMPLEX128 ? add_word(p, words[1]) : low;
    print_loop(p, value->rows, true);
    write_text(&p->body, "%s = BY_VALUE(%s, WORD(%d), WORD(%d));\n", row_of(p, value, "row").chars,
               source_dtype_name(value->dtype), low, high);
}

void print_port(printer *p, int port) {
    const slot *value = port_slot(p->job->region, port);
    if (value->rows == 0) return;
    if (!port_array(p->job, port)->device) {
        print_by_value(p, port);
        return;
    }
    print_start(p, port);
    int buffer = (int)smaller(port, MOST_BUFFERS);
    const char *offset = row_offset(p, port), *type = source_dtype_name(value->dtype);
    if (port_is_staged(p, port)) {
        print_staged(p, port, buffer, offset);
        return;
    }
    print_loop(p, value->rows, true);
    phrase own = row_of(p, value, "row");
    if (port < p->job->region->input_count)
        write_text(&p->body, "%s = AT(%s_t, b%d, start + %s);\n", own.chars, type, buffer, offset);
    else
        write_text(&p->body, "if (index < count) AT(%s_t, b%d, start + %s) = %s;\n", type, buffer,
                   offset, own.chars);
}
