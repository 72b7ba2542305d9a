/* The lane kernel KERNEL for sizes that come at run time. Its text is an instance with the suffix
 * `text`. Each thread copies its item's arguments to global scratch, where they are interleaved
 * with its neighbours', so that threads in step read adjacent memory. */
#include "kernels/gpu/by_value.h"
#include "kernels/gpu/lone_arguments.h"

typedef real_text real;

typedef struct {
    lane_port of[LANE_MAX_ARGUMENTS_text];
} lane_ports;

static inline int64_t item_offset(lane_launch launch, lane_port port, int64_t item) {
    walk w = {port.start};
    for (int i = 0; i < WALK_AXES - 1; i++) w.sizes[i] = launch.batch_sizes[i];
    for (int i = 0; i < WALK_AXES; i++) w.strides[i] = port.batch_strides[i];
    return walk_offset(w, item);
}

static inline int64_t row_offset(lane_port port, int row) {
    return row % port.inner_size * port.core_strides[0] +
           row / port.inner_size * port.core_strides[1];
}

static inline real read_port(lane_port port, GLOBAL char *buffer, int64_t offset) {
    if (port.is_by_value)
        return port.is_integer ? BY_VALUE(int32, port.start, 0) : BY_VALUE(REAL, port.start, 0);
    return port.is_integer ? AT(int32_t, buffer, offset) : AT(real, buffer, offset);
}

static inline void write_port(lane_port port, GLOBAL char *buffer, int64_t offset, real value) {
    if (port.is_integer)
        AT(int32_t, buffer, offset) = CONVERT(int32, REAL)(value);
    else
        AT(real, buffer, offset) = value;
}

/* BUFFERS(X) has an X(k) for each argument that a lane kernel may have. */
#define BUFFER_PARAMETER(k) , GLOBAL char *buffer_##k
#define BUFFER_ENTRY(k) buffer_##k,

KERNEL_ENTRY(int64_t first, int64_t count, GLOBAL real *scratch, lane_problem_text problem,
             lane_launch launch, lane_ports ports BUFFERS(BUFFER_PARAMETER)) {
    int64_t index = global_id(), lane = index % SCRATCH_GLOBAL;
    if (index >= count) return;
    GLOBAL char *buffers[] = {BUFFERS(BUFFER_ENTRY)};
    argument_list_text io = {{0}, SCRATCH_GLOBAL};
    workspace_text work = {scratch + (index - lane) * launch.item_size + lane};

    for (int k = 0; k < launch.port_count; k++) {
        lane_port port = ports.of[k];
        int64_t start = item_offset(launch, port, first + index);
        io.data[k] = work.unused;
        work.unused += port.rows * io.pitch;
        for (int row = 0; k < launch.input_count && row < port.rows; row++)
            io.data[k][row * io.pitch] = read_port(port, buffers[k], start + row_offset(port, row));
    }
    KERNEL(problem, &io, &work);
    for (int k = launch.input_count; k < launch.port_count; k++) {
        lane_port port = ports.of[k];
        int64_t start = item_offset(launch, port, first + index);
        for (int row = 0; row < port.rows; row++)
            write_port(port, buffers[k], start + row_offset(port, row), io.data[k][row * io.pitch]);
    }
}
