/* The `lanewise` command. The program and `python -m lanewise` both come here. */
#ifndef LANEWISE_CLI_COMMAND_H
#define LANEWISE_CLI_COMMAND_H

#include <stdio.h>

#include "lanewise/scope.h"
#include "report.h"

typedef enum { COMMAND_SUCCEEDED, COMMAND_FAILED, COMMAND_MISUSED } exit_code;

/* An interpreter that runs the command. */
typedef struct command_host {
    const char *script; /* the `lanewise` that was installed with it */
    /* Adds what only the interpreter knows to the doctor's report. */
    void (*examine)(const struct command_host *host, report *r);
    void *user;
} command_host;

/* The arguments are those after the program's name. `host` is NULL in the program. */
exit_code command_main(const command_host *host, int count, char *const *arguments);

/* Says what is wrong with the arguments, and shows the usage. */
__attribute__((format(printf, 1, 2))) exit_code misuse(const char *format, ...);
/* For a command that meets an argument which it does not know. */
exit_code reject_argument(const char *argument);

/* A scope that Ctrl-C, SIGTERM and SIGHUP cancel; the same signal again ends the process. Finishing
 * prints its error, if any, and frees it. */
lw_scope *scope_for_command(void);
exit_code finish_command(lw_scope *s);

/* Each command gets the arguments after its own name. */
exit_code doctor_command(const command_host *host, int count, char *const *arguments);
exit_code linalg_command(const command_host *host, int count, char *const *arguments);

void print_decompositions(FILE *stream);
exit_code run_command(const command_host *host, int count, char *const *arguments);
exit_code inspect_command(const command_host *host, int count, char *const *arguments);

#endif
