#ifndef LANEWISE_CONTRACTIONS_H
#define LANEWISE_CONTRACTIONS_H

#include "array.h"

#endif
