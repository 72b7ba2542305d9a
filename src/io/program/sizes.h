/* Sizes in a file. One that is symbolic names an entry of a table, which is a symbol or else an
 * operation on earlier entries. */
#ifndef LANEWISE_IO_PROGRAM_SIZES_H
#define LANEWISE_IO_PROGRAM_SIZES_H

#include "graph/attributes.h"
#include "io/json.h"

/* The table so far. The scope must not be rewound while it is being written. */
typedef struct {
    json_writer text;
    dim_bindings positions;
    int64_t count;
} size_writer;

size_writer size_writer_begin(lw_scope *s);
/* As json_writer_end. */
const char *size_writer_end(size_writer *table);

/* Each writes to `out`, and adds to the table what that needs. */
void put_size(size_writer *table, json_writer *out, lw_dim size);
void put_sizes(size_writer *table, json_writer *out, dim_list sizes);

/* What these return belongs to the scope. */
dim_list read_size_table(lw_scope *s, const char *text);
lw_dim read_saved_size(lw_scope *s, dim_list table, const json *size);
dim_list read_saved_sizes(lw_scope *s, dim_list table, const json *sizes);
/* An integer that nothing can mistake for a symbolic size. */
int64_t read_plain_integer(lw_scope *s, const char *what, const json *number);

#endif
