#ifndef LANEWISE_RANDOM_H
#define LANEWISE_RANDOM_H

#include "array.h"

#endif
