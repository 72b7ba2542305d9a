/* Saved programs. */
#include "binding.h"

PyMethodDef program_functions[] = {{0}};
