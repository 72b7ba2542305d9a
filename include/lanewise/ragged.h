/* Features of varying length. */
#ifndef LANEWISE_RAGGED_H
#define LANEWISE_RAGGED_H

#include "array.h"

#endif
