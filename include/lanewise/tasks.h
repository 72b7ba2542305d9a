/* Queues, and groups of tasks that stop together. */
#ifndef LANEWISE_TASKS_H
#define LANEWISE_TASKS_H

#include "array.h"

#endif
