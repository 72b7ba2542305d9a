/* Saved programs: a traced function and its weights, in one file that needs no other code. */
#ifndef LANEWISE_PROGRAMS_H
#define LANEWISE_PROGRAMS_H

#include "function.h"

/* It never changes, so any thread may use it. It belongs to the scope, and lw_retain keeps it
 * longer. Calls that make one return NULL on error, which is safe to pass on. */
typedef struct lw_program lw_program;

typedef struct {
    const char *name; /* not empty, and not beginning with "lanewise." */
    lw_array *array;
    const char *group; /* or NULL */
} lw_weight;

/* Set `size` to the size of this struct. Zero means the default in every other field, and so does
 * a NULL pointer to the whole. */
typedef struct {
    size_t size;
    /* The function's first inputs. They are saved, and the program does not take them. */
    const lw_weight *weights;
    int64_t weight_count;
    /* Whatever the function closes over is saved too. These give some of it a name and a group. */
    const lw_weight *captured;
    int64_t captured_count;
    /* Every group, in the order in which they are to lie in the file. */
    const char *const *groups;
    int64_t group_count;
    /* All the inputs of one sample, then those of the next. They are saved with their outputs. */
    lw_array *const *samples;
    int64_t sample_count;
    /* One for each, by default "input0", "output0" and so on. */
    const char *const *input_names, *const *output_names;
} lw_export_options;

/* Traces `f` once. `specs` has a placeholder, or an array that stands for its own dtype and shape,
 * for each input after the weights. Callbacks, queues and collectives cannot be saved. */
LW_API lw_program *lw_export(lw_scope *s, lw_function *f, lw_array *const *specs,
                             const lw_export_options *options);

/* The file appears whole, or else an old one stays as it was. */
LW_API void lw_program_save(lw_scope *s, const lw_program *program, const char *path);
/* The weights are mapped, not copied. While they are in use the file may be replaced or removed,
 * but not written in place. */
LW_API lw_program *lw_load_program(lw_scope *s, const char *path);

/* The same in memory. The first's bytes belong to the scope, and the second copies its own. */
LW_API const void *lw_program_to_bytes(lw_scope *s, const lw_program *program, size_t *size);
LW_API lw_program *lw_program_from_bytes(lw_scope *s, const void *bytes, size_t size);

/* The program as a function, which keeps it alive. It is compiled once, at the first call, for all
 * sizes. Every transform takes it. */
LW_API lw_function *lw_program_function(lw_scope *s, lw_program *program);

/* An input or an output. Sizes may be symbolic, and lw_dim_lower_bound and its kin describe them.
 */
typedef struct {
    const char *name;
    lw_dtype dtype;
    int rank;
    const lw_dim *shape;
} lw_named_spec;

/* Later releases may add fields at the end. */
typedef struct {
    int version; /* of the format */
    int input_count, output_count, weight_count, group_count, sample_count;
    const lw_named_spec *inputs, *outputs;
    const lw_weight *weights; /* in the order of the file */
    const char *const *groups;
} lw_program_info;

/* It lasts as long as the program. For NULL, every count is 0. */
LW_API const lw_program_info *lw_program_describe(const lw_program *program);

/* Checks every array against its checksum, which loading does only up to 1 MiB each. Then runs the
 * samples. It is an error if an output differs from the stored one by more than rounding. */
LW_API void lw_program_verify(lw_scope *s, lw_program *program);

#endif
