#include "linalg.h"

#include <inttypes.h>

#include "base/block.h"
#include "base/checked.h"
#include "io/bytes.h"
#include "io/npz.h"
#include "lanewise/creation.h"
#include "progress.h"

enum { MOST_RESULTS = MOST_FACTORS + 1, STATUS_COUNT = LW_LINALG_NOT_HERMITIAN + 1 };

/* For statuses and masks, which count where the matrices are tiny. */
enum { FLAG_BYTES = 8 };

typedef struct {
    const linalg_job *job;
    catalog file;
    const stored_array *matrices;
    int batch_rank, result_count; /* the last result is the status */
    int64_t count, capacity;      /* how many matrices there are, and how many fit at once */
    stored_array results[MOST_RESULTS];
    int64_t shapes[MOST_RESULTS][LW_MAX_RANK];
} plan;

/* Returns how many results there are. */
static int decompose(lw_scope *s, const linalg_job *job, lw_array *a, lw_array **results) {
    lw_array *status = poison;
    lw_linalg_options options = {sizeof options, &status};
    factors found = job->method->compute(s, (problem){a, job->is_varied, &options});
    int count = 0;
    for (; count < MOST_FACTORS && job->method->results[count]; count++)
        results[count] = found.items[count];
    results[count] = status;
    return count + 1;
}

/* Planning */

static void open_matrices(lw_scope *s, plan *p) {
    p->file = catalog_read(s, input_open(s, p->job->input_path));
    if (p->file.format != FORMAT_NPY)
        scope_fail(s, LW_ERROR_VALUE, "the input must be a .npy file, not .%s",
                   format_name(p->file.format));
    if (!scope_ok(s)) return;
    p->matrices = &p->file.arrays[0];
    bool takes_polynomials = p->job->method->takes_polynomials;
    p->batch_rank = p->matrices->rank - (takes_polynomials ? 1 : 2);
    if (p->batch_rank < 0)
        scope_fail(s, LW_ERROR_VALUE, "an array of shape %s holds no %s",
                   shape_phrase(p->matrices->rank, p->matrices->shape).chars,
                   takes_polynomials ? "polynomials" : "matrices");
    p->count = shape_size(s, p->batch_rank, p->matrices->shape);
}

static int64_t core_bytes(lw_dtype dtype, const lw_array *batch) {
    int64_t bytes = dtype_size(dtype);
    for (int i = 1; i < batch->rank; i++) bytes = saturating_multiply(bytes, batch->shape[i]);
    return bytes;
}

/* An empty batch shows the results' dtypes and shapes, and whether the matrices will do. */
static void rehearse(lw_scope *s, plan *p) {
    const decomposition *method = p->job->method;
    int core_rank = p->matrices->rank - p->batch_rank;
    int64_t shape[3] = {0};
    shape_copy(shape + 1, core_rank, p->matrices->shape + p->batch_rank);
    lw_array *none = lw_zeros(s, p->matrices->dtype, 1 + core_rank, shape), *results[MOST_RESULTS];
    p->result_count = decompose(s, p->job, none, results);
    int64_t largest = core_bytes(dtype_computed(dtype_inexact(none->dtype)), none);
    for (int i = 0; i < p->result_count && scope_ok(s); i++) {
        const lw_array *x = results[i];
        shape_copy(p->shapes[i], p->batch_rank, p->matrices->shape);
        shape_copy(p->shapes[i] + p->batch_rank, x->rank - 1, x->shape + 1);
        p->results[i] = (stored_array){i + 1 < p->result_count ? method->results[i] : "status",
                                       x->dtype, p->batch_rank + x->rank - 1, p->shapes[i]};
        largest = larger(largest, core_bytes(dtype_computed(x->dtype), x));
    }
    /* Roots are the eigenvalues of a companion matrix. */
    if (method->takes_polynomials) largest = saturating_multiply(largest, larger(shape[1], 1));
    int64_t item_bytes = saturating_multiply(saturating_add(largest, FLAG_BYTES), method->copies);
    p->capacity = p->job->memory / item_bytes;
    if (p->count > 0 && p->capacity == 0)
        scope_fail(
            s, LW_ERROR_VALUE,
            "one matrix of shape %s needs more memory than is allowed; give --memory %" PRId64 "M",
            shape_phrase(core_rank, shape + 1).chars, divide_up(item_bytes, 1 << 20));
}

/* The largest box of the input that fits, begins at matrix `first`, and has consecutive matrices:
 * the last axes whole, a range of the one before them, and one index of the rest. Returns how many
 * it has. */
static int64_t choose_box(const plan *p, int64_t first, int64_t *start, int64_t *shape) {
    int64_t room = p->capacity, count = 1;
    shape_copy(shape, p->matrices->rank, p->matrices->shape);
    for (int axis = p->batch_rank - 1; axis >= 0; axis--) {
        int64_t size = shape[axis];
        start[axis] = first % size;
        first /= size;
        shape[axis] = smaller(size - start[axis], room);
        room = shape[axis] == size ? room / size : 1;
        count *= shape[axis];
    }
    return count;
}

/* Running */

typedef struct {
    int64_t count, first;
} tally;

static void count_statuses(lw_scope *s, lw_array *status, int64_t first, tally *tallies) {
    int64_t count = array_size(status);
    int32_t *codes = scope_allocate(s, count, sizeof *codes);
    lw_array_copy_to(s, status, codes, (size_t)count * sizeof *codes);
    for (int64_t i = 0; scope_ok(s) && i < count; i++)
        if (codes[i] != LW_LINALG_OK && tallies[codes[i]].count++ == 0)
            tallies[codes[i]].first = first + i;
}

static void report_failures(const plan *p, const tally *tallies) {
    static const char *const names[STATUS_COUNT] = {
        "OK", "NOT_FINITE", "NO_CONVERGENCE", "SINGULAR", "NOT_POSITIVE_DEFINITE", "NOT_HERMITIAN"};
    for (int code = 0; code < STATUS_COUNT; code++) {
        if (tallies[code].count == 0) continue;
        int64_t index[LW_MAX_RANK], shape[LW_MAX_RANK];
        choose_box(p, tallies[code].first, index, shape);
        fprintf(stderr,
                "lanewise: warning: %" PRId64 " of %" PRId64 " have status %d (%s), the first at "
                "index %s\n",
                tallies[code].count, p->count, code, names[code],
                shape_phrase(p->batch_rank, index).chars);
    }
}

static void stream_results(lw_scope *s, const plan *p, npz_writer *archive, tally *tallies) {
    progress bar = progress_begin(p->count);
    for (int64_t done = 0, count = 0; done < p->count && may_go_on(s); done += count) {
        int64_t start[LW_MAX_RANK] = {0}, shape[LW_MAX_RANK], previous_count = count;
        count = choose_box(p, done, start, shape);
        if (count != previous_count) block_cache_clear(); /* whose blocks would not be used again */
        size_t mark = lw_scope_mark(s);
        lw_array *results[MOST_RESULTS];
        lw_array *a = catalog_load_box(s, &p->file, p->matrices, start, shape);
        int result_count = decompose(s, p->job, a, results);
        for (int i = 0; i < result_count; i++) npz_append(s, archive, i, results[i]);
        if (scope_ok(s)) count_statuses(s, results[result_count - 1], done, tallies);
        lw_scope_rewind(s, mark, NULL, 0);
        if (scope_ok(s)) progress_update(&bar, done + count);
    }
    progress_end(&bar);
}

void linalg_run(lw_scope *s, const linalg_job *job) {
    plan p = {job};
    open_matrices(s, &p);
    if (scope_ok(s)) rehearse(s, &p);
    if (!blame_file(s, "linalg", job->input_path)) return;

    tally tallies[STATUS_COUNT] = {0};
    output out = output_to_file(s, job->output_path);
    npz_writer archive = npz_begin(s, &out, p.result_count, p.results, NULL);
    if (scope_ok(s)) stream_results(s, &p, &archive, tallies);
    npz_end(s, &archive);
    output_close(s, &out);
    if (blame_file(s, "linalg", job->input_path)) report_failures(&p, tallies);
}
