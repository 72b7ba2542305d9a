#include "base/warning.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/lock.h"

static lw_warning_handler current_handler;
static void *current_user;

void lw_set_warning_handler(lw_warning_handler handler, void *user) {
    lock_acquire(LOCK_WARNINGS);
    current_handler = handler;
    current_user = user;
    lock_release(LOCK_WARNINGS);
}

void issue_warning(lw_warning kind, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    lock_acquire(LOCK_WARNINGS);
    lw_warning_handler handler = current_handler;
    void *user = current_user;
    lock_release(LOCK_WARNINGS);

    if (handler)
        handler(kind, message, user);
    else
        fprintf(stderr, "lanewise: warning: %s\n", message);
}
