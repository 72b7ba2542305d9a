/* Targets for libFuzzer, and for the seeded mutator that stands in for it in every test run. */
#ifndef LANEWISE_TESTS_FUZZ_H
#define LANEWISE_TESTS_FUZZ_H

#include "io/catalog.h"

/* Each target defines this. It leaves the scope failed if it refuses the input. */
void fuzz(lw_scope *s, const char *bytes, int64_t size);

/* Runs the target in a scope of its own, without warnings. */
lw_status fuzz_once(const char *bytes, int64_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Aborts, which both drivers report. */
void insist(bool condition, const char *claim);

/* Loads every array of a catalog, in every way, and writes and reads them again. */
void fuzz_catalog(lw_scope *s, catalog c);

#endif
