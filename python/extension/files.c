/* Arrays in .npy, .npz and .safetensors files. */
#include "binding.h"

PyMethodDef file_functions[] = {{0}};
