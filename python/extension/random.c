#include "binding.h"

PyMethodDef random_functions[] = {{0}};
