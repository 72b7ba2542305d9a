/* The process's one provider of LAPACK and BLAS, which is looked for when first needed: the library
 * that LANEWISE_LAPACK names, or else the host's, or else the system's. */
#ifndef LANEWISE_BASE_LAPACK_PROVIDER_H
#define LANEWISE_BASE_LAPACK_PROVIDER_H

#include "base/lapack/binding.h"

typedef struct {
    const char *origin; /* "LANEWISE_LAPACK", the host's name or "system"; NULL if there is none */
    lapack_library library;
    phrase passed_over; /* why each earlier choice did not serve */
} lapack_provider;

/* An interpreter that embeds the library may bring a LAPACK of its own. `bind` runs on the scope's
 * thread, with no lock held, and has the contract of lapack_bind. If it fails the scope, the next
 * call searches afresh. */
typedef struct {
    const char *name;
    bool (*bind)(lw_scope *s, lapack_library *library, phrase *fault);
} lapack_host;

void lapack_set_host(const lapack_host *host);

/* The outcome of the search, or NULL after an error, such as a wrong LANEWISE_LAPACK. */
const lapack_provider *lapack_search(lw_scope *s);

/* The provider's library, for callers that have been told that there is one. */
const lapack_library *lapack_current(void);

/* Tests and benchmarks override the crossovers with this, for the whole process. */
typedef enum { LAPACK_WHERE_FASTER, LAPACK_NEVER, LAPACK_WHERE_ALLOWED } lapack_policy;

void lapack_set_policy(lapack_policy policy);

/* Applies the policy to an estimate. The first time that a provider is wanted in vain, it warns. */
bool lapack_is_chosen(lw_scope *s, bool is_faster);

#endif
