/* A progress bar on standard error, if that is a terminal. */
#ifndef LANEWISE_CLI_PROGRESS_H
#define LANEWISE_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool is_shown;
    int64_t total;
    int64_t began, next_drawing; /* in nanoseconds */
} progress;

progress progress_begin(int64_t total);
void progress_update(progress *bar, int64_t done);
/* Wipes it. */
void progress_end(const progress *bar);

#endif
