/* A transport whose functions are the methods of a Python object (dist/_mpi.py). */
#ifndef LANEWISE_PYTHON_TRANSPORT_H
#define LANEWISE_PYTHON_TRANSPORT_H

#include "binding.h"

void join_job(lw_scope *s, PyObject *transport, int rank, int size);

#endif
