/* A tree of facts, printed as it is learnt, as indented text or as JSON. Findings come last. */
#ifndef LANEWISE_CLI_REPORT_H
#define LANEWISE_CLI_REPORT_H

#include <stdbool.h>
#include <stdint.h>

enum { REPORT_DEPTH = 8 };

typedef struct {
    bool is_json;
    int depth;
    struct {
        bool is_list, has_items;
    } levels[REPORT_DEPTH];
    struct finding *findings;
    int error_count;
} report;

report report_begin(bool is_json);
void report_end(report *r);

/* The items of a list are groups, and have NULL for a key. */
void report_group(report *r, const char *key);
void report_list(report *r, const char *key);
void report_close(report *r);

/* Empty text is printed as "unknown". */
__attribute__((format(printf, 3, 4))) void report_text(report *r, const char *key,
                                                       const char *format, ...);
void report_number(report *r, const char *key, int64_t number);
void report_flag(report *r, const char *key, bool flag);

/* An error is something of ours that does not work. A warning may explain trouble elsewhere. */
typedef enum { FINDING_WARNING, FINDING_ERROR } severity;

/* The text is in the form of the library's errors, "problem; remedy". */
__attribute__((format(printf, 3, 4))) void report_finding(report *r, severity level,
                                                          const char *format, ...);

#endif
