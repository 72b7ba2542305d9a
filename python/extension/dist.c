/* Work over many processes. */
#include "binding.h"

PyMethodDef dist_functions[] = {{0}};
