#include "binding.h"

PyMethodDef dim_functions[] = {{0}};
