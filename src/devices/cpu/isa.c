/* Built without instruction-set flags, so that it runs anywhere. */
#include "devices/cpu/isa.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/scope.h"

/* The build names each table after its kind, its instruction set and its dtype. */
#define LANE_DTYPES(X, prefix)                                                                     \
    X(prefix, FLOAT32, float32)                                                                    \
    X(prefix, FLOAT64, float64) X(prefix, COMPLEX64, complex64) X(prefix, COMPLEX128, complex128)
#define ALL_DTYPES(X, prefix)                                                                      \
    X(prefix, BOOL, bool8)                                                                         \
    X(prefix, INT8, int8)                                                                          \
    X(prefix, INT16, int16)                                                                        \
    X(prefix, INT32, int32)                                                                        \
    X(prefix, INT64, int64)                                                                        \
    X(prefix, UINT8, uint8)                                                                        \
    X(prefix, UINT16, uint16)                                                                      \
    X(prefix, UINT32, uint32)                                                                      \
    X(prefix, UINT64, uint64)                                                                      \
    X(prefix, FLOAT16, float16)                                                                    \
    X(prefix, BFLOAT16, bfloat16)                                                                  \
    LANE_DTYPES(X, prefix)

#define DECLARE_LANES(isa, DTYPE, dtype) extern const lane_table lanes_##isa##_##dtype;
#define DECLARE_LOOPS(isa, DTYPE, dtype) extern const loop_table loops_##isa##_##dtype;
#define LIST_LANES(isa, DTYPE, dtype) [LW_##DTYPE] = &lanes_##isa##_##dtype,
#define LIST_LOOPS(isa, DTYPE, dtype) [LW_##DTYPE] = &loops_##isa##_##dtype,

/* `loops` is "baseline" where the compiler's default vectors are the right ones. */
#define DECLARE_TABLES(lanes, loops)                                                               \
    LANE_DTYPES(DECLARE_LANES, lanes)                                                              \
    ALL_DTYPES(DECLARE_LOOPS, loops) extern const pack_table pack_##loops
#define TABLES(lanes, single_lanes, loops)                                                         \
    {LANE_DTYPES(LIST_LANES, lanes)}, {LANE_DTYPES(LIST_LANES, single_lanes)},                     \
        {ALL_DTYPES(LIST_LOOPS, loops)}, &pack_##loops
#define CHAINS(isa)                                                                                \
    { [LW_FLOAT32] = &chain_##isa##_float32, [LW_FLOAT64] = &chain_##isa##_float64 }

static bool always(void) { return true; }

DECLARE_TABLES(scalar, baseline);
const instruction_set scalar_isa = {"scalar", always, TABLES(scalar, scalar, baseline), 0};

#ifdef HAS_SSE2
DECLARE_TABLES(sse2, baseline);
static const instruction_set sse2_isa = {"sse2", always, TABLES(sse2, scalar, baseline), 'b'};
#endif

#ifdef HAS_NEON
DECLARE_TABLES(neon, baseline);
static const instruction_set neon_isa = {"neon", always, TABLES(neon, scalar, baseline), 0};
#endif

#if defined(HAS_AVX2) || defined(HAS_AVX512)
#    include <cpuid.h>

LANE_DTYPES(DECLARE_LANES, scalar_fused)

/* This also asks whether the operating system saves the wide registers. */
static bool has_avx2(void) {
    __builtin_cpu_init();
    unsigned unused, features = 0;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && features & bit_F16C;
}
#endif

#ifdef HAS_AVX2
DECLARE_TABLES(avx2, avx2);
extern const chain_kernel chain_avx2_float32, chain_avx2_float64;
static const instruction_set avx2_isa = {"avx2", has_avx2, TABLES(avx2, scalar_fused, avx2), 'd',
                                         CHAINS(avx2)};
#endif

#ifdef HAS_AVX512
static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}

DECLARE_TABLES(avx512, avx512);
extern const chain_kernel chain_avx512_float32, chain_avx512_float64;
static const instruction_set avx512_isa = {
    "avx512", has_avx512, TABLES(avx512, scalar_fused, avx512), 'e', CHAINS(avx512)};
#endif

static const instruction_set *const built[] = {
#ifdef HAS_AVX512
    &avx512_isa,
#endif
#ifdef HAS_AVX2
    &avx2_isa,
#endif
#ifdef HAS_SSE2
    &sse2_isa,
#endif
#ifdef HAS_NEON
    &neon_isa,
#endif
    &scalar_isa};

static _Atomic(const instruction_set *) current;

const instruction_set *isa_available(int index) {
    for (int i = 0; i < COUNT_OF(built); i++)
        if (built[i]->is_supported() && index-- == 0) return built[i];
    return NULL;
}

void isa_select(lw_scope *s, const char *name) {
    phrase choices = {0};
    const instruction_set *isa;
    for (int i = 0; (isa = isa_available(i)); i++) {
        if (strcmp(isa->name, name) == 0) {
            atomic_store(&current, isa);
            return;
        }
        phrase_append(&choices, "%s%s", i ? ", " : "", isa->name);
    }
    scope_fail(s, LW_ERROR_VALUE,
               "LANEWISE_ISA: \"%.64s\" is not an instruction set of this processor; unset it, or "
               "choose from %s",
               name, choices.chars);
}

const instruction_set *isa_current(lw_scope *s) {
    if (!atomic_load(&current)) {
        const char *forced = getenv("LANEWISE_ISA");
        isa_select(s, forced && *forced ? forced : isa_available(0)->name);
    }
    const instruction_set *isa = atomic_load(&current);
    return isa ? isa : &scalar_isa;
}
