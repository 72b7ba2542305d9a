/* Factorisations, linear systems and least squares. linalg.h has the rules that they follow. */
#ifndef LANEWISE_LINEAR_SYSTEMS_H
#define LANEWISE_LINEAR_SYSTEMS_H

#include "linalg.h"

#endif
