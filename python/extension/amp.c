/* Mixed precision. */
#include "binding.h"

PyMethodDef amp_functions[] = {{0}};
