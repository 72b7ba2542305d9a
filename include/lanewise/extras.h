#ifndef LANEWISE_EXTRAS_H
#define LANEWISE_EXTRAS_H

#include "array.h"

#endif
