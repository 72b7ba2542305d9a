/* The checksum of zip files. */
#ifndef LANEWISE_IO_CRC32_H
#define LANEWISE_IO_CRC32_H

#include <stdint.h>

/* That of no bytes is 0. */
uint32_t crc32_update(uint32_t crc, const void *bytes, int64_t size);

#endif
