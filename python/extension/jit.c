#include "binding.h"

PyMethodDef jit_functions[] = {{0}};
