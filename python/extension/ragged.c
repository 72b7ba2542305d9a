/* Features of varying length. */
#include "binding.h"

PyMethodDef ragged_functions[] = {{0}};
