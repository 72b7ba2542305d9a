#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "io/contents.h"
#include "linalg.h"

enum { DEFAULT_MEMORY = 256 << 20 };

void print_decompositions(FILE *stream) {
    enum { LONGEST_LINE = 66 };
    int column = 0;
    for (const decomposition *each = decompositions; each->name; each++) {
        if (column > LONGEST_LINE || each == decompositions) column = fprintf(stream, "\n     ");
        column += fprintf(stream, " %s", each->name);
        if (each->variant) column += fprintf(stream, " [%s]", each->variant);
        if (each[1].name) column += fprintf(stream, ",");
    }
}

/* As in "4096", "512K", "64MB" or "1.5GiB", in powers of 1024. 0 if it is none of those. */
static int64_t parse_bytes(const char *text) {
    static const char units[] = "KMGT";
    char *rest;
    double bytes = strtod(text, &rest);
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        bytes *= (double)(INT64_C(1024) << 10 * (unit - units));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    rest += *rest == 'B' || *rest == 'b';
    return !*rest && bytes >= 1 && bytes < 0x1p62 ? (int64_t)bytes : 0;
}

/* Whether the next argument is this option. Its value follows "=", or is the argument after it. */
static bool take_option(char *const **next, char *const *end, const char *name,
                        const char **value) {
    size_t length = strlen(name);
    const char *argument = **next;
    if (strncmp(argument, name, length) != 0) return false;
    if (argument[length] == '=')
        *value = argument + length + 1;
    else if (argument[length] == '\0')
        *value = *next + 1 < end ? *++*next : "";
    else
        return false;
    return true;
}

exit_code linalg_command(const command_host *host, int count, char *const *arguments) {
    (void)host;
    if (count == 0) return misuse("linalg needs the name of a decomposition");
    linalg_job job = {decompositions};
    while (job.method->name && strcmp(job.method->name, arguments[0]) != 0) job.method++;
    if (!job.method->name) return misuse("unknown decomposition \"%s\"", arguments[0]);

    const char *memory = NULL;
    for (char *const *next = arguments + 1, *const *end = arguments + count; next < end; next++) {
        if (take_option(&next, end, "-o", &job.output_path) ||
            take_option(&next, end, "--memory", &memory))
            continue;
        if (job.method->variant && strcmp(*next, job.method->variant) == 0)
            job.is_varied = true;
        else if (**next == '-' || job.input_path)
            return reject_argument(*next);
        else
            job.input_path = *next;
    }
    file_format format;
    job.memory = memory ? parse_bytes(memory) : DEFAULT_MEMORY;
    if (job.memory == 0) return misuse("--memory takes a size such as 64M, not \"%s\"", memory);
    if (!job.input_path) return misuse("linalg needs a file to read");
    if (!format_of_path(job.output_path, &format) || format != FORMAT_NPZ)
        return misuse("linalg needs -o and a path that ends in .npz");

    lw_scope *s = scope_for_command();
    linalg_run(s, &job);
    return finish_command(s);
}
