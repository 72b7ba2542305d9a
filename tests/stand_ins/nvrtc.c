/* A stand-in for NVRTC. A binary is the architecture, a newline and the source. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

#ifndef VERSION
#    define VERSION 13, 0
#    define ARCHITECTURES 75, 80, 90
#endif

enum { INVALID = 3, COMPILATION_FAILED = 6 };

static const int version[] = {VERSION}, architectures[] = {ARCHITECTURES};
static const char log_text[] = "a remark\nkernel.cu(1): error: this is a mistake";

atomic_long stand_in_compilations;

typedef struct {
    const char *source;
    char *binary;
} program;

int nvrtcVersion(int *major, int *minor) {
    *major = version[0];
    *minor = version[1];
    return 0;
}
int nvrtcGetNumSupportedArchs(int *count) {
    *count = sizeof architectures / sizeof(int);
    return 0;
}
int nvrtcGetSupportedArchs(int *list) { return !memcpy(list, architectures, sizeof architectures); }
const char *nvrtcGetErrorString(int code) { return code ? "NVRTC_ERROR" : "NVRTC_SUCCESS"; }

int nvrtcCreateProgram(program **p, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *names) {
    if (!name || header_count || headers || names) return INVALID;
    *p = malloc(sizeof **p);
    **p = (program){source};
    return 0;
}

int nvrtcDestroyProgram(program **p) {
    free((*p)->binary);
    free(*p);
    return 0;
}

int nvrtcCompileProgram(program *p, int count, const char *const *options) {
    static const char key[] = "--gpu-architecture=";
    stand_in_compilations++;
    if (strstr(p->source, "mistake")) return COMPILATION_FAILED;
    for (int i = 0; i < count; i++)
        if (strncmp(options[i], key, strlen(key)) == 0)
            return asprintf(&p->binary, "%s\n%s", options[i] + strlen(key), p->source) < 0;
    return INVALID;
}

int nvrtcGetProgramLogSize(program *p, size_t *size) {
    *size = sizeof log_text;
    return !p;
}
int nvrtcGetProgramLog(program *p, char *log) {
    memcpy(log, log_text, sizeof log_text);
    return !p;
}

int nvrtcGetPTXSize(program *p, size_t *size) {
    *size = strlen(p->binary) + 1;
    return 0;
}
int nvrtcGetPTX(program *p, char *ptx) { return !memcpy(ptx, p->binary, strlen(p->binary) + 1); }

/* A virtual architecture has no CUBIN. */
int nvrtcGetCUBINSize(program *p, size_t *size) {
    return *p->binary == 's' ? nvrtcGetPTXSize(p, size) : INVALID;
}
int nvrtcGetCUBIN(program *p, char *cubin) { return nvrtcGetPTX(p, cubin); }
