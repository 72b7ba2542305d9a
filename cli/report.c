#include "report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/utf8.h"

enum { TEXT_ROOM = 2048 };

typedef struct finding {
    struct finding *next;
    severity level;
    char text[TEXT_ROOM];
} finding;

/* A path may hold any bytes, and JSON may not. */
static void print_string(const report *r, const char *text) {
    if (r->is_json) putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        int length = utf8_length((const char *)c);
        if (r->is_json && (*c == '"' || *c == '\\')) putchar('\\');
        if (length == 0 || *c < ' ')
            putchar(length == 0 ? '?' : ' ');
        else
            fwrite(c, 1, (size_t)length, stdout);
        c += length ? length : 1;
    }
    if (r->is_json) putchar('"');
}

/* In text, the first fact of a list's item shares the line of its dash. */
static void begin_item(report *r, const char *key) {
    bool is_first = !r->levels[r->depth].has_items;
    r->levels[r->depth].has_items = true;
    if (r->is_json)
        printf("%s\n%*s", is_first ? "" : ",", 2 * r->depth + 2, "");
    else if (is_first && r->depth > 0 && r->levels[r->depth - 1].is_list)
        putchar(' ');
    else if (r->depth > 0 || !is_first)
        printf("\n%*s%s", 2 * r->depth, "", key ? "" : "-");
    if (!key) return;
    print_string(r, key);
    putchar(':');
}

static void open_level(report *r, const char *key, bool is_list) {
    begin_item(r, key);
    if (r->is_json) printf("%s%c", key ? " " : "", is_list ? '[' : '{');
    r->depth++;
    r->levels[r->depth].is_list = is_list;
    r->levels[r->depth].has_items = false;
}

void report_group(report *r, const char *key) { open_level(r, key, false); }
void report_list(report *r, const char *key) { open_level(r, key, true); }

/* Flushing lets a reader see how far things got, if a driver then hangs or crashes. */
void report_close(report *r) {
    bool has_items = r->levels[r->depth].has_items;
    if (r->is_json && has_items) printf("\n%*s", 2 * r->depth, "");
    if (r->is_json) putchar(r->levels[r->depth].is_list ? ']' : '}');
    if (!r->is_json && !has_items) fputs(" none", stdout);
    r->depth--;
    fflush(stdout);
}

void report_text(report *r, const char *key, const char *format, ...) {
    char text[TEXT_ROOM];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    begin_item(r, key);
    putchar(' ');
    print_string(r, *text ? text : "unknown");
}

void report_number(report *r, const char *key, int64_t number) {
    begin_item(r, key);
    printf(" %" PRId64, number);
}

void report_flag(report *r, const char *key, bool flag) {
    begin_item(r, key);
    fputs(r->is_json ? (flag ? " true" : " false") : (flag ? " yes" : " no"), stdout);
}

void report_finding(report *r, severity level, const char *format, ...) {
    r->error_count += level == FINDING_ERROR;
    finding **last = &r->findings;
    while (*last) last = &(*last)->next;
    if (!(*last = calloc(1, sizeof **last))) return;
    (*last)->level = level;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf((*last)->text, TEXT_ROOM, format, arguments);
    va_end(arguments);
}

report report_begin(bool is_json) {
    if (is_json) putchar('{');
    return (report){.is_json = is_json};
}

void report_end(report *r) {
    report_list(r, "findings");
    for (finding *each; (each = r->findings); free(each)) {
        r->findings = each->next;
        char *remedy = strstr(each->text, "; ");
        if (remedy) *remedy = '\0';
        report_group(r, NULL);
        report_text(r, "severity", each->level == FINDING_ERROR ? "error" : "warning");
        report_text(r, "problem", "%s", each->text);
        report_text(r, "remedy", "%s", remedy ? remedy + 2 : "");
        report_close(r);
    }
    report_close(r);
    report_close(r);
    putchar('\n');
}
