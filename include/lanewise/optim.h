/* Optimizers, schedules, and passes over many tensors at once. */
#ifndef LANEWISE_OPTIM_H
#define LANEWISE_OPTIM_H

#include "array.h"

#endif
