#ifndef LANEWISE_SEARCHING_H
#define LANEWISE_SEARCHING_H

#include "array.h"

#endif
