/* Mixed precision. */
#ifndef LANEWISE_AMP_H
#define LANEWISE_AMP_H

#include "array.h"

#endif
