/* Fits a line to points that are spread unevenly over MPI ranks, and then uses the other
 * collectives and a shared table on the result.
 *
 *     mpicc ranks.c $(pkg-config --cflags --libs lanewise) -o ranks && mpiexec -n 2 ./ranks */
#include <lanewise/lanewise.h>
#include <lanewise/mpi.h>

static lw_array *mean(lw_scope *s, lw_array *x) { return lw_mean(s, x, LW_ALL_AXES, NULL, false); }

/* The line is (slope, offset), and the points lie on y = 3x - 1. */
static void loss(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    lw_array *line = in[0], *x = in[1];
    lw_array *y = lw_subtract(s, lw_multiply(s, x, lw_int(s, 3)), lw_int(s, 1));
    lw_array *fitted =
        lw_add(s, lw_multiply(s, x, lw_select(s, line, 0, 0)), lw_select(s, line, 0, 1));
    out[0] = mean(s, lw_square(s, lw_subtract(s, fitted, y)));
}

static lw_array *fit(lw_scope *s, lw_array *x) {
    lw_function *gradient_of =
        lw_jit(s, lw_grad(s, lw_function_new(s, loss, 2, 1, NULL, NULL), NULL));
    lw_array *guess = lw_full(s, LW_FLOAT64, 1, (lw_dim[]){2}, lw_int(s, lw_dist_rank(s)));
    lw_array *line = lw_dist_broadcast(s, guess, 0), *gradient;
    size_t mark = lw_scope_mark(s);
    for (int step = 0; step < 40; step++) {
        lw_call(s, gradient_of, 2, (lw_array *[]){line, x}, 1, &gradient);
        lw_dist_average_gradients(s, 1, &gradient, lw_int(s, lw_array_shape(x)[0]), &gradient);
        line = lw_subtract(s, line, lw_multiply(s, gradient, lw_float(s, 0.5)));
        lw_scope_rewind(s, mark, &line, 1);
    }
    return line;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    lw_scope *s = lw_scope_new();
    lw_mpi_init(s, MPI_COMM_WORLD);
    int rank = lw_dist_rank(s);

    lw_array *x = lw_linspace(s, LW_FLOAT64, lw_int(s, -1), lw_int(s, 1), 2 + rank, true);
    lw_array *line = fit(s, x), *all_x = lw_dist_all_gather(s, x, 0);

    /* Every rank adds its line to a table of two rows. */
    lw_shared_table *table = lw_shared_table_new(s, lw_zeros(s, LW_FLOAT64, 1, (lw_dim[]){2}));
    lw_shared_table_add(s, table, lw_arange(s, LW_INT64, lw_int(s, 0), lw_int(s, 2), lw_int(s, 1)),
                        line);
    lw_dist_barrier(s);

    double found[2], sums[2], spread;
    lw_array_copy_to(s, line, found, sizeof found);
    lw_array_copy_to(s, lw_shared_table_read(s, table, NULL), sums, sizeof sums);
    lw_array_copy_to(s, mean(s, lw_square(s, all_x)), &spread, sizeof spread);
    bool ok = lw_scope_status(s) == LW_OK;
    if (ok && rank == 0)
        printf("slope %.4f, offset %.4f; summed over the ranks %.4f, %.4f; mean of x^2 %.4f\n",
               found[0], found[1], sums[0], sums[1], spread);

    lw_dist_finish(s); /* after an error, this shows it and ends every rank */
    lw_scope_free(s);
    MPI_Finalize();
    return !ok;
}
