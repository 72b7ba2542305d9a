/* The primitives that a file can name, and the form in which each attribute is saved. No number of
 * a C enum reaches a file. */
#ifndef LANEWISE_IO_PROGRAM_VOCABULARY_H
#define LANEWISE_IO_PROGRAM_VOCABULARY_H

#include "graph/primitive.h"
#include "io/json.h"

/* The first version of the format that has it, or 0 if it cannot be saved. */
int version_with(const primitive *p);
/* NULL, with an error, unless that version has it. */
const primitive *saved_primitive_named(lw_scope *s, const char *name, int version);

typedef enum {
    FORM_INTEGER,
    FORM_RANK,  /* from 0 to LW_MAX_RANK */
    FORM_COUNT, /* from 0 to INT32_MAX */
    FORM_FLAG,
    FORM_CHOICE, /* one of some names */
    FORM_REAL,   /* its bits */
    FORM_TEXT,
    FORM_DTYPE,
    FORM_DTYPES,
    FORM_SIZE,
    FORM_SIZES,
    FORM_GRAPH,
    FORM_RULE
} form_kind;

typedef struct {
    form_kind kind;
    int choice_count;
    const char *const *choices; /* by their numbers; NULL for one that is never saved */
} saved_form;

saved_form form_of_field(const field *f);
/* As the table in docs/program-format.md has it. */
phrase form_phrase(saved_form form);

lw_dtype read_dtype(lw_scope *s, const json *name);

#endif
