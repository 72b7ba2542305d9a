/* The version, and the linkage that every public header shares. */
#ifndef LANEWISE_API_H
#define LANEWISE_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LW_VERSION "0.1.0"

#ifndef LW_API
#    ifdef __cplusplus
#        define LW_API extern "C" __attribute__((visibility("default")))
#    else
#        define LW_API __attribute__((visibility("default")))
#    endif
#endif

#endif
