#include "binding.h"

PyMethodDef lapack_functions[] = {{0}};
