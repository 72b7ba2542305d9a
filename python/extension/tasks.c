/* Queues, and groups of tasks that stop together. */
#include "binding.h"

PyMethodDef task_functions[] = {{0}};
