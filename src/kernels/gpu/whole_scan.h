/* Each thread runs down one chunk of one column. It gives just the chunk's total, or else all its
 * running values, going on from the running total of the chunks before. The result may be x. */
#include "kernels/gpu/whole_arithmetic.h"

KERNEL_ENTRY(GLOBAL char *x, GLOBAL char *factors, GLOBAL scalar *running_totals,
             GLOBAL char *result, scan_plan p) {
    int64_t thread = global_id(), column = thread % p.columns;
    int64_t chunk = thread / p.columns % p.chunk_count, item = thread / p.columns / p.chunk_count;
    if (item >= p.item_count) return;
    int64_t top = chunk * p.chunk_length, rows = least(p.chunk_length, p.length - top);
    int64_t at = (item * p.length + top) * p.columns + column;
    bool goes_on = chunk > 0 && !p.gives_totals;
    scalar running = goes_on ? running_totals[thread - p.columns] : zero();
    for (int64_t row = 0; row < rows; row++, at += p.columns) {
        scalar term = ARRAY(scalar, x, p.x)[at];
        if (row == 0 && !goes_on)
            running = term;
        else if (p.op == SCAN_SUM)
            running = add(running, term);
        else if (p.op == SCAN_PRODUCT)
            running = multiply(running, term);
        else
            running = add(multiply(ARRAY(scalar, factors, p.factors)[at], running), term);
        if (!p.gives_totals) ARRAY(scalar, result, p.result)[at] = running;
    }
    if (p.gives_totals) ARRAY(scalar, result, p.result)[thread] = running;
}
