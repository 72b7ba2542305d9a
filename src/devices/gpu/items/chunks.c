#include "devices/gpu/items/chunks.h"

#include "devices/gpu/source.h"

static const int64_t most_groups = 1 << 22, most_scratch = INT64_C(4) << 30;

enum { SHARE_OF_MEMORY = 16 };

static int64_t items_in_chunk(const gpu_job *job, const chunked_launch *launch,
                              int64_t items_in_group) {
    const device *d = job->device;
    int64_t items = smaller(job->item_count, most_groups * items_in_group);
    if (launch->item_bytes == 0) return items;
    int64_t budget =
        smaller(smaller(d->memory_bytes / SHARE_OF_MEMORY, d->largest_allocation), most_scratch);
    int64_t fitting = budget / launch->item_bytes / INTERLEAVED_ITEMS * INTERLEAVED_ITEMS;
    return smaller(items, larger(fitting, INTERLEAVED_ITEMS));
}

void launch_in_chunks(lw_scope *s, const gpu_job *job, chunked_launch launch) {
    if (!scope_ok(s)) return;
    int size = (int)smaller(launch.group_size, gpu_largest_group(launch.kernel));
    int64_t items_in_group = launch.has_group_per_item ? 1 : size;
    int64_t chunk = items_in_chunk(job, &launch, items_in_group), first, count;
    launch.arguments[0] = VALUE_ARGUMENT(first);
    launch.arguments[1] = VALUE_ARGUMENT(count);
    launch.arguments[2] = buffer_argument(job->outputs[0]); /* for a kernel that needs none */
    if (launch.item_bytes > 0) {
        int64_t room = launch.has_group_per_item ? chunk : round_up(chunk, INTERLEAVED_ITEMS);
        char *address;
        object *scratch =
            gpu_allocate(s, job->device, saturating_multiply(room, launch.item_bytes), &address);
        if (!scratch || !scope_adopt(s, scratch)) return;
        launch.arguments[2] = (gpu_argument){scratch};
    }
    for (first = 0; first < job->item_count && scope_continues(s); first += count) {
        count = smaller(chunk, job->item_count - first);
        gpu_launch(s, launch.kernel, divide_up(count, items_in_group), size, launch.argument_count,
                   launch.arguments);
    }
}
