#include "binding.h"

PyMethodDef matrix_functions[] = {{0}};
