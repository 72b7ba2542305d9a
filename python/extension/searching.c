#include "binding.h"

PyMethodDef searching_functions[] = {{0}};
