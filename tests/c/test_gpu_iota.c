/* The one whole-array step that has no operand to bring it to a GPU, so Python's tests miss it. */
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "devices/devices.h"
#include "devices/gpu/gpu.h"

static void counts_on_a_device(lw_scope *s) {
    if (gpu_count(DEVICE_OPENCL) == 0) {
        CHECK(!getenv("LANEWISE_REQUIRE_PEERS"));
        puts("skipped: there is no OpenCL device");
        return;
    }
    enum { COUNT = 300 };
    const int64_t count = COUNT;
    lw_array *numbers = array_new(s, LW_INT64, 1, &count);
    numbers->device = gpu_open(s, "opencl:0");
    device_allocate(s, numbers);
    region r;
    region_init(s, &r, 0, 1);
    r.outputs[0] = region_slot(s, &r, LW_INT64, 1, &count);
    region_whole(s, &r, STEP_IOTA, 0);
    device_run(s, &r, NULL, &numbers);
    region_destroy(&r);

    int64_t found[COUNT] = {0};
    lw_array_copy_to(s, numbers, found, sizeof found);
    for (int i = 0; i < COUNT; i++) CHECK(found[i] == i);
}

const test tests[] = {TEST(counts_on_a_device), {0}};
