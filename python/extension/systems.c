#include "binding.h"

PyMethodDef system_functions[] = {{0}};
