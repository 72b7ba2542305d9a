/* Functions of matrices, roots of polynomials, and a few eigenvalues of an operator. */
#ifndef LANEWISE_MATRIX_FUNCTIONS_H
#define LANEWISE_MATRIX_FUNCTIONS_H

#include "linalg.h"

#endif
