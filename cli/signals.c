/* The scope of a command, and the signals that stop it. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/checked.h"
#include "command.h"

static lw_scope *_Atomic running;

static void cancel(int number) {
    (void)number;
    lw_scope_cancel(running); /* NOLINT(bugprone-signal-handler): it is made for this */
}

lw_scope *scope_for_command(void) {
    running = lw_scope_new();
    const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction before, action = {.sa_handler = cancel, .sa_flags = SA_RESTART | SA_RESETHAND};
    for (int i = 0; i < COUNT_OF(stopping); i++)
        if (sigaction(stopping[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(stopping[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a file past its limit is an error like a full disk */
    return running;
}

exit_code finish_command(lw_scope *s) {
    lw_status status = lw_scope_status(s);
    if (status != LW_OK)
        fprintf(stderr, "lanewise: %s\n",
                status == LW_ERROR_CANCELLED ? "interrupted" : lw_scope_message(s));
    running = NULL;
    lw_scope_free(s);
    return status == LW_OK ? COMMAND_SUCCEEDED : COMMAND_FAILED;
}
