#include "devices/cpu/vector_math.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/warning.h"

static const char *const names[OP_COUNT] = {
    [OP_EXP] = "exp",     [OP_EXPM1] = "expm1", [OP_LOG] = "log",     [OP_LOG1P] = "log1p",
    [OP_LOG2] = "log2",   [OP_LOG10] = "log10", [OP_SIN] = "sin",     [OP_COS] = "cos",
    [OP_TAN] = "tan",     [OP_ASIN] = "asin",   [OP_ACOS] = "acos",   [OP_ATAN] = "atan",
    [OP_SINH] = "sinh",   [OP_COSH] = "cosh",   [OP_TANH] = "tanh",   [OP_ASINH] = "asinh",
    [OP_ACOSH] = "acosh", [OP_ATANH] = "atanh", [OP_ATAN2] = "atan2", [OP_HYPOT] = "hypot",
    [OP_POW] = "pow",     [OP_ERFC] = "erfc"};

enum { FIRST_ABI = 'b', ABI_COUNT = 4, WORTH_A_WARNING = 1 << 20 };

static void *library;
static void open_library(void) { library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL); }

/* The vector function ABI spells powf on 8 lanes of AVX2 as _ZGVdN8vv_powf. */
static vector_function look_up(const instruction_set *isa, lw_dtype dtype, scalar_op op) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    char symbol[32];
    snprintf(symbol, sizeof symbol, "_ZGV%cN%d%s_%s%s", isa->vector_abi,
             isa->pack->vector_bytes / dtype_size(dtype), op < OP_ADD ? "v" : "vv", names[op],
             dtype == LW_FLOAT32 ? "f" : "");
    void *address = library ? dlsym(library, symbol) : NULL;
    vector_function found;
    memcpy(&found, &address, sizeof found);
    return found;
}

/* Threads that look for the same function at once find the same. */
static vector_function remembered(const instruction_set *isa, lw_dtype dtype, scalar_op op) {
    typedef struct {
        _Atomic(vector_function) function;
        atomic_bool is_known;
    } memory;
    static memory memories[ABI_COUNT][2][OP_COUNT]; /* float32, then float64 */
    memory *own = &memories[isa->vector_abi - FIRST_ABI][dtype - LW_FLOAT32][op];
    if (!atomic_load(&own->is_known)) {
        atomic_store(&own->function, look_up(isa, dtype, op));
        atomic_store(&own->is_known, true);
    }
    return atomic_load(&own->function);
}

bool is_elementary(scalar_op op) { return names[op] != NULL; }

vector_function vector_math_find(const instruction_set *isa, lw_dtype dtype, scalar_op op,
                                 int64_t element_count) {
    if (!names[op] || !isa->loops[dtype]->map_vectors || isa == &scalar_isa) return NULL;
    vector_function found = isa->vector_abi ? remembered(isa, dtype, op) : NULL;

    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!found && element_count >= WORTH_A_WARNING && !atomic_flag_test_and_set(&warned))
        issue_warning(LW_WARNING_RUNTIME,
                      "%s runs one element at a time, several times slower than it could: vector "
                      "functions come from libmvec, in glibc 2.35 or later on x86-64",
                      names[op]);
    return found;
}
