/* The kernels of width 1 that call LAPACK. This file is compiled once for each element type, and
 * LAPACK_TABLE names the table that the build exports. LANE_TABLE is that of the plain kernels. */
#include "kernels/lane_table.h"
#include "kernels/lapack/cholesky.h"
#include "kernels/lapack/eig.h"
#include "kernels/lapack/eigh.h"
#include "kernels/lapack/lu.h"
#include "kernels/lapack/qr.h"
#include "kernels/lapack/schur.h"
#include "kernels/lapack/substitute.h"
#include "kernels/lapack/svd.h"

extern const lane_table LANE_TABLE;

typedef bool text(lane_problem problem, argument_list *io, workspace *work);

static size_t room_for_either(size_t own, const lane_kernel *plain, const lane_problem *problem) {
    size_t other = plain->scratch_size(problem);
    return own > other ? own : other;
}

static inline void run_or_hand_back(text *own, const lane_kernel *plain,
                                    const lane_problem *problem, const lane_group *group) {
    argument_list io = {.pitch = group->pitch};
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++) io.data[i] = group->arguments[i];
    workspace work = {group->scratch, {group->should_stop, group->context, false}};
    if (!own(*problem, &io, &work) && !work.stop.raised) plain->run(problem, group);
}

/* clang-format off */
#define TEXTS(X) \
    X(LANE_CHOLESKY, cholesky) \
    X(LANE_DET, det) \
    X(LANE_EIG, eig) \
    X(LANE_EIGH, eigh) \
    X(LANE_HESSENBERG, hessenberg) \
    X(LANE_LU, lu) \
    X(LANE_QR, qr) \
    X(LANE_SCHUR, schur) \
    X(LANE_SOLVE, solve) \
    X(LANE_SUBSTITUTE, substitute) \
    X(LANE_SVD, svd)
/* clang-format on */

#define ENTRY_POINTS(id, name)                                                                     \
    static size_t size_##name(const lane_problem *problem) {                                       \
        return room_for_either(large_##name##_scratch_size(*problem), LANE_TABLE.kernels[id],      \
                               problem);                                                           \
    }                                                                                              \
    __attribute__((flatten)) static void run_##name(const lane_problem *problem,                   \
                                                    const lane_group *group) {                     \
        run_or_hand_back(large_##name, LANE_TABLE.kernels[id], problem, group);                    \
    }
#define LIST(id, name) [id] = &(const lane_kernel){size_##name, run_##name},

TEXTS(ENTRY_POINTS)

const lane_table LAPACK_TABLE = {1, {TEXTS(LIST)}};
