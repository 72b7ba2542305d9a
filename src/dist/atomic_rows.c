#include "dist/atomic_rows.h"

#include "base/parallel.h"

typedef struct {
    lw_array *table, *matrix;
    bool adds;
    const int64_t *rows;
} row_access;

static void access_floats(_Atomic float *shared, float *own, int64_t count, bool adds) {
    for (int64_t i = 0; i < count; i++) {
        float seen = atomic_load_explicit(shared + i, memory_order_relaxed);
        if (!adds) own[i] = seen;
        while (adds &&
               !atomic_compare_exchange_weak_explicit(shared + i, &seen, seen + own[i],
                                                      memory_order_relaxed, memory_order_relaxed)) {
        }
    }
}

static void access_doubles(_Atomic double *shared, double *own, int64_t count, bool adds) {
    for (int64_t i = 0; i < count; i++) {
        double seen = atomic_load_explicit(shared + i, memory_order_relaxed);
        if (!adds) own[i] = seen;
        while (adds &&
               !atomic_compare_exchange_weak_explicit(shared + i, &seen, seen + own[i],
                                                      memory_order_relaxed, memory_order_relaxed)) {
        }
    }
}

static void access_all(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)begin, (void)end, (void)self;
    const row_access *job = context;
    int64_t width = job->table->shape[1], bytes = width * dtype_size(job->table->dtype);
    for (int64_t i = 0; i < job->matrix->shape[0]; i++) {
        void *shared = job->table->data + job->rows[i] * bytes;
        void *own = job->matrix->data + i * bytes;
        if (job->table->dtype == LW_FLOAT32)
            access_floats(shared, own, width, job->adds);
        else
            access_doubles(shared, own, width, job->adds);
    }
}

/* It is one unit of work, so a lone worker's sums always round alike. As a parallel loop it still
 * lets an interpreter's other threads run. */
void atomic_rows_access(lw_scope *s, lw_array *table, bool adds, const int64_t *rows,
                        lw_array *matrix) {
    if (!scope_ok(s) || array_size(matrix) == 0) return;
    parallel_run(s,
                 &(parallel_loop){.count = 1,
                                  .unit_nanoseconds = (double)array_size(matrix) * (adds ? 6 : 1),
                                  .run = access_all,
                                  .context = &(row_access){table, matrix, adds, rows}});
}
