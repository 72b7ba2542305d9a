#include "command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "lanewise/runtime.h"

static const struct {
    const char *name, *options, *purpose;
    exit_code (*run)(const command_host *host, int count, char *const *arguments);
    void (*print_more)(FILE *stream); /* may be NULL */
} commands[] = {
    {"doctor", "[--json]", "describe this installation and its GPUs, and test each device",
     doctor_command},
    {"linalg", "DECOMPOSITION IN.npy -o OUT.npz [--memory 256M]",
     "decompose each matrix of a file, in that much memory, by one of:", linalg_command,
     print_decompositions},
    {"run", "PROGRAM.lw [IN.npy... -o OUT.npz] [--verify]",
     "run a saved program; --verify replays its stored samples", run_command},
    {"inspect", "FILE", "show the arrays in a file, or the signature and weights of a program",
     inspect_command},
};

static void print_usage(FILE *stream) {
    fputs("usage: lanewise [--help | --version | COMMAND]\n\n", stream);
    for (int i = 0; i < COUNT_OF(commands); i++) {
        fprintf(stream, "  lanewise %s %s\n      %s", commands[i].name, commands[i].options,
                commands[i].purpose);
        if (commands[i].print_more) commands[i].print_more(stream);
        fputc('\n', stream);
    }
    fputs("\nThe exit code is 0 for success, 1 for failure, and 2 for wrong arguments.\n", stream);
}

exit_code misuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("lanewise: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    print_usage(stderr);
    return COMMAND_MISUSED;
}

exit_code reject_argument(const char *argument) {
    return misuse("unknown argument \"%s\"", argument);
}

static exit_code dispatch(const command_host *host, int count, char *const *arguments) {
    if (count < 1) {
        print_usage(stderr);
        return COMMAND_MISUSED;
    }
    for (int i = 0; i < count; i++) {
        if (strcmp(arguments[i], "--help") != 0 && strcmp(arguments[i], "-h") != 0) continue;
        print_usage(stdout);
        return COMMAND_SUCCEEDED;
    }
    if (strcmp(arguments[0], "--version") == 0) {
        printf("lanewise %s\n", lw_version());
        return COMMAND_SUCCEEDED;
    }
    for (int i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(arguments[0], commands[i].name) == 0)
            return commands[i].run(host, count - 1, arguments + 1);
    return reject_argument(arguments[0]);
}

exit_code command_main(const command_host *host, int count, char *const *arguments) {
    exit_code code = dispatch(host, count, arguments);
    if (fflush(stdout) == 0 && !ferror(stdout)) return code;
    fputs("lanewise: cannot write the output\n", stderr);
    return COMMAND_FAILED;
}
