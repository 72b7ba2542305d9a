#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum { BAR_WIDTH = 24, LINE_WIDTH = 64, DRAWING_INTERVAL = 100 * MILLISECOND };

progress progress_begin(int64_t total) {
    progress bar = {total > 0 && isatty(STDERR_FILENO), total, clock_now()};
    progress_update(&bar, 0);
    return bar;
}

void progress_update(progress *bar, int64_t done) {
    int64_t now = clock_now();
    if (!bar->is_shown || (now < bar->next_drawing && done < bar->total)) return;
    bar->next_drawing = now + DRAWING_INTERVAL;
    double share = (double)done / (double)bar->total;
    phrase line = {0};
    phrase_append(&line, "[");
    for (int i = 0; i < BAR_WIDTH; i++)
        phrase_append(&line, "%c", i + 1 <= share * BAR_WIDTH ? '#' : '.');
    phrase_append(&line, "] %3d%%", (int)(100 * share));
    if (done > 0) {
        int64_t left = (int64_t)((double)(now - bar->began) / SECOND * (1 - share) / share);
        phrase_append(&line, "  %" PRId64 ":%02d left", left / 60, (int)(left % 60));
    }
    fprintf(stderr, "\r%-*s", LINE_WIDTH, line.chars);
}

void progress_end(const progress *bar) {
    if (bar->is_shown) fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
