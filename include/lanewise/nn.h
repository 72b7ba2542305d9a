/* Layers and losses of neural networks. */
#ifndef LANEWISE_NN_H
#define LANEWISE_NN_H

#include "array.h"

#endif
