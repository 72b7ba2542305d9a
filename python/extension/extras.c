#include "binding.h"

PyMethodDef extra_functions[] = {{0}};
