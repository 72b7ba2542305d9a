/* Runs a target on the files of the working directory, and on the same mutants of them each time.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../c/check.h"
#include "base/block.h"
#include "fuzz.h"

enum { MUTANTS = 30000, MOST_SEEDS = 32, LONGEST = 1 << 16 };

typedef struct {
    const char *bytes;
    int64_t size;
} seed;

static int read_seeds(lw_scope *s, seed *seeds) {
    glob_t found = {0};
    CHECK(glob("*", 0, NULL, &found) == 0 && found.gl_pathc <= MOST_SEEDS);
    int count = 0;
    for (size_t i = 0; i < found.gl_pathc && count < MOST_SEEDS; i++) {
        input *file = input_open(s, found.gl_pathv[i]);
        const char *bytes = file ? input_text(s, file, "a seed", 0, file->size) : NULL;
        if (bytes && CHECK(file->size <= LONGEST)) seeds[count++] = (seed){bytes, file->size};
    }
    globfree(&found);
    return count;
}

typedef struct {
    int64_t size;
    char bytes[LONGEST];
} mutant;

static void splice(mutant *m, int64_t at, int64_t removed, const void *added, int64_t count) {
    removed = smaller(removed, m->size - at);
    if (m->size - removed + count > LONGEST) return;
    memmove(m->bytes + at + count, m->bytes + at + removed, (size_t)(m->size - at - removed));
    memcpy(m->bytes + at, added, (size_t)count);
    m->size += count - removed;
}

/* Most changes keep the length, since the formats record it. */
static void mutate(mutant *m, seed donor) {
    static const int64_t edges[] = {0,      1,         -1,         64,        65,       0x7F,
                                    0xFFFF, INT32_MAX, UINT32_MAX, INT64_MAX, INT64_MIN};
    static const char marks[] = "0123456789-.,:()[]{}\"'\\ ";
    int64_t at = random_between(0, m->size), width = INT64_C(1) << random_between(0, 3);
    int64_t from = random_between(0, donor.size);
    int64_t length = random_between(0, smaller(donor.size - from, 24));
    switch (random_between(0, 9)) {
    case 0: splice(m, at, 1, &(char){(char)random_between(0, 255)}, 1); break;
    case 1:
    case 2:
        if (at < m->size) m->bytes[at] = (char)(m->bytes[at] ^ 1 << random_between(0, 7));
        break;
    case 3:
    case 4: splice(m, at, 1, &marks[random_between(0, COUNT_OF(marks) - 2)], 1); break;
    case 5: splice(m, at, width, &edges[random_between(0, COUNT_OF(edges) - 1)], width); break;
    case 6: splice(m, at, length, donor.bytes + from, length); break;
    case 7: splice(m, at, 0, donor.bytes + from, length); break;
    case 8: splice(m, at, width, "", 0); break;
    default: m->size = at;
    }
}

/* In memory of just that size, so that a sanitizer sees any read beyond it. */
static lw_status run_exactly(const mutant *m) {
    char *exact = malloc((size_t)larger(m->size, 1));
    lw_status status = exact ? fuzz_once(memcpy(exact, m->bytes, (size_t)m->size), m->size) : LW_OK;
    free(exact);
    return status;
}

/* zlib may be absent, as under emulation. */
static bool is_accepted(lw_status status) { return status == LW_OK || status == LW_ERROR_FILE; }

static void seeds_survive_each_failed_allocation(lw_scope *s) {
    seed seeds[MOST_SEEDS];
    int count = read_seeds(s, seeds);
    for (int i = 0; i < count; i++) {
        CHECK(is_accepted(fuzz_once(seeds[i].bytes, seeds[i].size)));
        block_cache_clear();
        int64_t before = live_allocations();
        bool refused = true;
        for (int64_t turn = 0; refused; turn++) {
            refuse_allocation(turn);
            lw_status status = fuzz_once(seeds[i].bytes, seeds[i].size);
            refused = allocation_was_refused();
            refuse_allocation(-1);
            block_cache_clear();
            CHECK(is_accepted(status) || (refused && status == LW_ERROR_MEMORY));
            CHECK(live_allocations() == before);
        }
    }
}

static void mutants_are_read_or_refused(lw_scope *s) {
    seed seeds[MOST_SEEDS];
    static mutant m;
    int count = read_seeds(s, seeds), accepted = 0;
    for (int i = 0; count > 0 && i < MUTANTS; i++) {
        m.size = 0;
        splice(&m, 0, 0, seeds[i % count].bytes, seeds[i % count].size);
        for (int64_t changes = random_between(1, 3); changes > 0; changes--)
            mutate(&m, seeds[random_between(0, count - 1)]);
        accepted += run_exactly(&m) == LW_OK;
    }
    printf("%d of %d mutants were accepted\n", accepted, MUTANTS);
    CHECK(accepted > 0 && accepted < MUTANTS);
}

const test tests[] = {
    TEST(seeds_survive_each_failed_allocation), TEST(mutants_are_read_or_refused), {0}};
