/* Sizes that are known only when a function runs. */
#ifndef LANEWISE_SYMBOLIC_H
#define LANEWISE_SYMBOLIC_H

#include "array.h"

#endif
