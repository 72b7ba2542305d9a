/* Arrays in .npy, .npz and .safetensors files. */
#ifndef LANEWISE_FILES_H
#define LANEWISE_FILES_H

#include "array.h"

#endif
