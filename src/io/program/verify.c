/* Checksums of arrays, and replaying samples. */
#include <math.h>

#include "base/checked.h"
#include "io/crc32.h"
#include "io/program/program.h"
#include "lanewise/lanewise.h"

uint32_t array_checksum(lw_scope *s, const lw_array *x) {
    enum { PIECE = 4 << 20 };
    uint32_t crc = 0;
    int64_t size = array_bytes(x);
    for (int64_t done = 0; done < size && scope_continues(s); done += PIECE) {
        crc = crc32_update(crc, x->data + done, smaller(PIECE, size - done));
        scope_poll(s);
    }
    return crc;
}

void require_intact(lw_scope *s, const program_array *stored) {
    if (array_checksum(s, stored->array) != stored->crc)
        scope_fail(s, LW_ERROR_VALUE,
                   "the file is corrupt: array \"%s\" does not match its checksum", stored->name);
}

/* Another processor, or another LAPACK, rounds differently. Half of the digits must agree. */
static double tolerance_for(lw_dtype dtype) {
    switch (dtype_real_part(dtype)) {
    case LW_FLOAT64: return 0x1p-26;
    case LW_FLOAT32: return 0x1p-12;
    case LW_FLOAT16: return 0x1p-5;
    default: return 0x1p-4;
    }
}

static double as_number(lw_scope *s, lw_array *x) {
    double number = NAN;
    lw_array_copy_to(s, lw_astype(s, x, LW_FLOAT64), &number, sizeof number);
    return number;
}

/* The largest modulus among the elements that are finite. */
static double scale_of(lw_scope *s, lw_array *x) {
    lw_array *moduli = lw_abs(s, x);
    moduli = lw_where(s, lw_isfinite(s, moduli), moduli, lw_int(s, 0));
    return as_number(s, lw_max(s, moduli, LW_ALL_AXES, NULL, false));
}

/* What is wrong with an output, which is nothing if the phrase is empty. */
static phrase difference(lw_scope *s, lw_array *found, lw_array *stored) {
    phrase text = {0};
    if (found->dtype != stored->dtype ||
        !shape_equal(found->rank, found->shape, stored->rank, stored->shape)) {
        phrase_append(&text, "is %s%s, but was %s%s", lw_dtype_name(found->dtype),
                      array_shape_phrase(found).chars, lw_dtype_name(stored->dtype),
                      array_shape_phrase(stored).chars);
    } else if (dtype_is(stored->dtype, KINDS_EXACT)) {
        lw_array *differs = lw_not_equal(s, found, stored);
        double count = as_number(s, lw_count_nonzero(s, differs, LW_ALL_AXES, NULL, false));
        if (count > 0) phrase_append(&text, "differs in %.0f of its elements", count);
    } else if (array_size(stored) > 0) {
        lw_dtype wide = dtype_promote(stored->dtype, LW_FLOAT64);
        double allowed = tolerance_for(stored->dtype) * scale_of(s, lw_astype(s, stored, wide));
        found = lw_astype(s, found, wide);
        stored = lw_astype(s, stored, wide);
        if (as_number(s, lw_allclose(s, found, stored, 0, allowed, true)) == 1) return text;
        double largest = scale_of(s, lw_subtract(s, found, stored));
        if (largest > allowed)
            phrase_append(&text, "differs by %.3g, where %.3g is allowed", largest, allowed);
        else
            phrase_append(&text, "differs in its NaNs or infinities");
    }
    return text;
}

static void replay(lw_scope *s, lw_program *p, int sample) {
    array_list inputs = program_sample(s, p, sample, "input", p->info.input_count);
    array_list stored = program_sample(s, p, sample, "output", p->info.output_count);
    array_list found = routine_run(s, (routine){saved_program_run, p}, inputs);
    for (int i = 0; i < found.count && scope_ok(s); i++) {
        phrase fault = difference(s, found.items[i], stored.items[i]);
        if (fault.length > 0)
            scope_fail(s, LW_ERROR_VALUE, "verify: in sample %d, output \"%s\" %s", sample,
                       p->info.outputs[i].name, fault.chars);
    }
}

void lw_program_verify(lw_scope *s, lw_program *p) {
    if (!program_check(s, "verify", p)) return;
    for (const program_array *each = p->first; each; each = each->next) require_intact(s, each);
    size_t mark = lw_scope_mark(s);
    for (int sample = 0; sample < p->info.sample_count && scope_ok(s); sample++) {
        replay(s, p, sample);
        lw_scope_rewind(s, mark, NULL, 0);
    }
}
