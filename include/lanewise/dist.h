/* Work over many processes. */
#ifndef LANEWISE_DIST_H
#define LANEWISE_DIST_H

#include "array.h"

#endif
