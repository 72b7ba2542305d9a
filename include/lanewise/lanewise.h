/* Lanewise: write the maths for one small matrix, run it on a million.
 *
 * Three rules hold for every call. Arguments are borrowed. What a call returns belongs to the scope
 * that it was given. After an error, calls on that scope do nothing and return a placeholder that
 * is safe to pass on, so one look at lw_scope_status can follow any number of calls. */
#ifndef LANEWISE_LANEWISE_H
#define LANEWISE_LANEWISE_H

#include "amp.h"
#include "array.h"
#include "contractions.h"
#include "control.h"
#include "creation.h"
#include "derivatives.h"
#include "devices.h"
#include "dist.h"
#include "dlpack.h"
#include "elementwise.h"
#include "extras.h"
#include "files.h"
#include "function.h"
#include "indexing.h"
#include "jit.h"
#include "linalg.h"
#include "linear_systems.h"
#include "manipulation.h"
#include "matrix_functions.h"
#include "nn.h"
#include "optim.h"
#include "programs.h"
#include "ragged.h"
#include "random.h"
#include "reductions.h"
#include "runtime.h"
#include "scope.h"
#include "searching.h"
#include "symbolic.h"
#include "tasks.h"
#include "transforms.h"

#endif
