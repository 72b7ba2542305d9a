/* cuSOLVER and MAGMA behind the signatures of LAPACK, whose arrays are on the host. */
#ifndef LANEWISE_DEVICES_GPU_LIBRARIES_ROUTINES_H
#define LANEWISE_DEVICES_GPU_LIBRARIES_ROUTINES_H

#include "base/lapack/routines.h"
#include "devices/gpu/libraries/libraries.h"

/* This is what a thread's lapack_deputy points to, and so how its routines find the rest. */
typedef struct {
    lapack_routines routines;
    const device *device;
    library_id id;
    const library *library;
    lw_dtype dtype;
    lw_scope *scope; /* for memory and errors; it has no host */
} solver;

/* geevx, syevd or heevd, and gesdd, only as kernels/lapack/ calls them. Once the solver's scope has
 * failed they give zeros for the values and report success, so that the work ends soon. */
lapack_routines solver_routines(lw_dtype dtype);

/* Column-major, with `leading` elements from one column to the next. It has no columns if it is not
 * wanted. */
typedef struct {
    void *data;
    int rows, columns, leading;
} panel;

/* Each may overwrite `a`, and returns LAPACK's info. The eigenvalues of a real matrix are its real
 * parts and then its imaginary ones, and its vectors are packed as LAPACK packs them. */
int cusolver_eig(const solver *by, panel a, void *values, panel vectors);
int magma_eig(const solver *by, panel a, void *values, panel vectors);
int cusolver_eigh(const solver *by, panel a, void *values, bool with_vectors);
int cusolver_svd(const solver *by, panel a, void *values, panel u, panel vh);

#endif
