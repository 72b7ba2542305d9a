#include "io/output.h"

#include "base/checked.h"
#include "base/memory.h"
#include "graph/host.h"
#include "io/bytes.h"
#include "io/crc32.h"

output output_to_file(lw_scope *s, const char *path) {
    if (!path) scope_fail(s, LW_ERROR_VALUE, "the path is NULL");
    return (output){.file = atomic_file_open(s, path)};
}

void output_close(lw_scope *s, output *out) {
    bool will_wait = scope_continues(s); /* for the disk, however small the file */
    if (will_wait) begin_transfer(s, PIECE_BYTES);
    atomic_file_close(s, out->file);
    if (will_wait) end_transfer(s, PIECE_BYTES);
    *out = (output){0};
}

char *output_take(lw_scope *s, output *out, int64_t *size) {
    char *taken = scope_allocate(s, out->size + 1, 1);
    if (taken && out->bytes) memcpy(taken, out->bytes, (size_t)out->size);
    if (size) *size = taken ? out->size : 0;
    memory_free(out->bytes);
    *out = (output){0};
    return taken;
}

static bool reserve(lw_scope *s, output *out, int64_t needed) {
    if (needed <= out->capacity) return true;
    int64_t capacity = larger(larger(needed, 256), saturating_multiply(out->capacity, 2));
    char *bytes = memory_allocate(s, capacity);
    if (!bytes) return false;
    if (out->bytes) memcpy(bytes, out->bytes, (size_t)out->size);
    memory_free(out->bytes);
    out->bytes = bytes;
    out->capacity = capacity;
    return true;
}

void output_write(lw_scope *s, output *out, const void *bytes, int64_t size) {
    if (!scope_ok(s) || size == 0) return;
    int64_t end = saturating_add(out->position, size);
    if (!out->file.stream) {
        if (!reserve(s, out, end)) return;
        memcpy(out->bytes + out->position, bytes, (size_t)size);
    } else if (fwrite(bytes, (size_t)size, 1, out->file.stream) != 1) {
        fail_file(s, "write", out->file.path);
    }
    out->position = end;
    out->size = larger(out->size, end);
}

void output_fill(lw_scope *s, output *out, char byte, int64_t count) {
    char filler[256];
    memset(filler, byte, sizeof filler);
    for (; count > 0 && scope_ok(s); count -= COUNT_OF(filler))
        output_write(s, out, filler, smaller(count, COUNT_OF(filler)));
}

void output_seek(lw_scope *s, output *out, int64_t position) {
    if (!scope_ok(s) || position == out->position) return;
    if (out->file.stream && fseeko(out->file.stream, position, SEEK_SET) != 0)
        fail_file(s, "write", out->file.path);
    out->position = position;
}

static void write_elements(lw_scope *s, output *out, const lw_array *x, uint32_t *crc) {
    int width = dtype_size(x->dtype);
    int64_t count = array_size(x), piece = smaller(count, PIECE_BYTES / width);
    char *packed = array_is_row_major(x) ? NULL : memory_allocate(s, piece * width);
    layout_axis axes[LW_MAX_RANK];
    layout l = layout_of(axes, x->rank, x->shape, x->strides);
    begin_transfer(s, count * width);
    for (int64_t first = 0; first < count && may_go_on(s); first += piece) {
        piece = smaller(piece, count - first);
        if (packed) layout_gather(&l, x->data, width, first, piece, packed);
        const char *bytes = packed ? packed : x->data + first * width;
        if (crc) *crc = crc32_update(*crc, bytes, piece * width);
        output_write(s, out, bytes, piece * width);
    }
    end_transfer(s, count * width);
    memory_free(packed);
}

void output_array(lw_scope *s, output *out, lw_array *x, uint32_t *crc) {
    if (!scope_ok(s)) return;
    size_t mark = lw_scope_mark(s);
    x = on_host(s, x);
    if (scope_ok(s)) write_elements(s, out, x, crc);
    lw_scope_rewind(s, mark, NULL, 0);
}
