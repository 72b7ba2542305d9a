/* Saved programs. */
#ifndef LANEWISE_PROGRAMS_H
#define LANEWISE_PROGRAMS_H

#include "array.h"

#endif
