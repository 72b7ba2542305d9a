/* Optimizers, schedules, and passes over many tensors at once. */
#include "binding.h"

PyMethodDef optim_functions[] = {{0}};
