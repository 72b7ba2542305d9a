/* Layers and losses of neural networks. */
#include "binding.h"

PyMethodDef nn_functions[] = {{0}};
