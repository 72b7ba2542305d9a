/* The little that differs between CUDA and OpenCL. Any thread may call a driver's functions, and
 * none of them touches the scope's host. */
#ifndef LANEWISE_DEVICES_GPU_DRIVER_H
#define LANEWISE_DEVICES_GPU_DRIVER_H

#include "devices/gpu/gpu.h"

enum { GPU_MOST_DEVICES = 32, GPU_MOST_ARGUMENTS = 512 };

/* What can be learnt of a device without opening it. */
typedef struct {
    device limits;
    char model[128], version[128];
    int architecture; /* under CUDA, such as 75 for sm_75 */
    bool emulates_local_memory;
} gpu_description;

/* What a search for one kind of driver found. */
typedef struct {
    int count;
    gpu_description devices[GPU_MOST_DEVICES];
    char path[256];   /* of the driver's library, or "" */
    int version;      /* 1000·major + 10·minor, or 0 if unknown */
    bool is_faulty;   /* there is a driver, but it cannot be used */
    char reason[500]; /* why there is no device, and the remedy */
} gpu_survey;

/* A driver's hold on an open device. */
typedef struct {
    const device *device;
    void *context, *queue;
    char compiler[1024]; /* all that decides a kernel's binary, apart from its source */
} gpu_session;

typedef struct {
    void *module, *function;
    int largest_group;
} gpu_code;

/* From memory_allocate. */
typedef struct {
    char *bytes;
    size_t size;
} gpu_binary;

typedef struct {
    const char *name;
    bool has_addresses;     /* a handle of memory is its address on the device */
    bool has_endless_queue; /* a launch never waits for room */
    void (*survey)(gpu_survey *found);
    void (*open)(lw_scope *s, gpu_session *session);

    /* NULL, with no error, if the device is full. Queued work may still use what is freed. */
    void *(*allocate)(lw_scope *s, const gpu_session *session, int64_t size);
    void (*deallocate)(const gpu_session *session, void *memory);
    /* Unless it blocks, an upload may read the host's memory until a later mark is passed. A
     * download always blocks. */
    void (*upload)(lw_scope *s, const gpu_session *session, void *memory, int64_t offset,
                   const void *host, int64_t size, bool blocks);
    void (*download)(lw_scope *s, const gpu_session *session, void *memory, int64_t offset,
                     void *host, int64_t size);

    /* Compiling also loads, and gives a binary if that is worth keeping. Whatever is in `code` must
     * be unloaded, also after an error, and queued work may still be using it. */
    void (*compile)(lw_scope *s, const gpu_session *session, const char *source, gpu_code *code,
                    gpu_binary *binary);
    void (*load)(lw_scope *s, const gpu_session *session, gpu_binary binary, gpu_code *code);
    void (*unload)(const gpu_session *session, gpu_code code);
    /* Arguments are all by value, and memory is passed as its handle. One thread at a time. */
    void (*launch)(lw_scope *s, const gpu_session *session, gpu_code code, int64_t group_count,
                   int group_size, int argument_count, const gpu_argument *arguments);

    /* A mark is the present end of the queue, or NULL on error. */
    void *(*mark)(lw_scope *s, const gpu_session *session);
    bool (*has_passed)(lw_scope *s, const gpu_session *session, void *mark);
    void (*unmark)(const gpu_session *session, void *mark);
} gpu_driver;

extern const gpu_driver cuda_driver, opencl_driver;

/* The cached search behind gpu_count, without its warning. */
const gpu_survey *gpu_survey_of(device_kind kind);

/* For a driver's survey: records that there is no device, and why. */
__attribute__((format(printf, 3, 4))) void survey_fail(gpu_survey *found, bool is_faulty,
                                                       const char *format, ...);

/* Fails the scope with the part of a compiler's log that says most. */
void fail_to_compile(lw_scope *s, const char *target, const char *log);

#endif
