/* Moving some rows of every thread's item between an array and a private slot. They pass through
 * local memory, so that neighbouring threads touch neighbouring elements of the array. Items are an
 * odd number of elements apart there, which spreads them over the banks.
 *
 * The kernel declares `stage`, `starts` and `live_items`, the number of its group's threads that
 * have an item. `start` is where this thread's item is in the buffer, and `offset` is where `row`
 * is in an item. */

#define STAGED(type, item, rows, i) ((LOCAL type *)stage)[(item) * ((rows) | 1) + (i)]

#define FOR_THIS_THREADS_SHARE(first_row, rows, statement)                                         \
    UNROLLED for (int pass = 0; pass < (rows); pass++) {                                           \
        int k = pass * group_size() + thread_id(), item = k / (rows), i = k % (rows);              \
        int row = (first_row) + i;                                                                 \
        statement;                                                                                 \
    }

#define LOAD_STAGED(type, slot, first_row, rows, buffer, start, offset)                            \
    starts[thread_id()] = (start);                                                                 \
    group_barrier();                                                                               \
    FOR_THIS_THREADS_SHARE(                                                                        \
        first_row, rows, STAGED(type, item, rows, i) = AT(type, buffer, starts[item] + (offset)))  \
    group_barrier();                                                                               \
    UNROLLED for (int i = 0; i < (rows); i++) slot[(first_row) + i] =                              \
        STAGED(type, thread_id(), rows, i)

#define STORE_STAGED(type, slot, first_row, rows, buffer, start, offset)                           \
    group_barrier();                                                                               \
    starts[thread_id()] = (start);                                                                 \
    UNROLLED for (int i = 0; i < (rows); i++) STAGED(type, thread_id(), rows, i) =                 \
        slot[(first_row) + i];                                                                     \
    group_barrier();                                                                               \
    FOR_THIS_THREADS_SHARE(first_row, rows,                                                        \
                           if (item < live_items) AT(type, buffer, starts[item] + (offset)) =      \
                               STAGED(type, item, rows, i))
