#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/checked.h"
#include "devices/gpu/shared_library.h"
#include "doctor.h"
#include "lanewise/runtime.h"

/* Takes the next entry of a list that is separated by colons, and adds `suffix` to it. */
static bool next_entry(const char **list, const char *suffix, char entry[PATH_MAX]) {
    if (!*list) return false;
    *list += strspn(*list, ":");
    int length = (int)strcspn(*list, ":");
    snprintf(entry, PATH_MAX, "%.*s%s", length, *list, suffix);
    *list += length;
    return length > 0;
}

/* Most PATHs have dead entries, so only those about CUDA are worth a word. */
static void find_dead_paths(report *r) {
    static const struct {
        const char *name, *keyword;
    } variables[] = {{"CUDA_HOME", ""},    {"CUDA_PATH", ""},       {"LANEWISE_CUDA_PATH", ""},
                     {"CONDA_PREFIX", ""}, {"LD_LIBRARY_PATH", ""}, {"PATH", "cuda"}};
    char entry[PATH_MAX];
    for (int i = 0; i < COUNT_OF(variables); i++)
        for (const char *list = getenv(variables[i].name); next_entry(&list, "", entry);)
            if (strstr(entry, variables[i].keyword) && access(entry, F_OK) != 0)
                report_finding(r, FINDING_WARNING,
                               "%s names %s, which does not exist; correct it or take it out",
                               variables[i].name, entry);
}

static void find_shadow(report *r, const char *own) {
    char entry[PATH_MAX], first[PATH_MAX], resolved[PATH_MAX];
    for (const char *list = getenv("PATH"); next_entry(&list, "/lanewise", entry);) {
        if (access(entry, X_OK) != 0 || !realpath(entry, first)) continue;
        if (!realpath(own, resolved) || strcmp(first, resolved) != 0)
            report_finding(r, FINDING_WARNING,
                           "the first lanewise on PATH is %s, which shadows this one; uninstall "
                           "it, or change the order of PATH",
                           entry);
        return;
    }
}

/* The one that a C program would get. */
static void examine_c_library(report *r) {
    static const char name[] = "liblanewise.so.0";
    void *library = dlopen(name, RTLD_NOW);
    if (!library) {
        const char *error = dlerror();
        bool is_absent = library_is_absent(name, error);
        report_text(r, "c_library", is_absent ? "none on the loader's path" : "broken");
        if (!is_absent)
            report_finding(r, FINDING_WARNING,
                           "the C library cannot be loaded (%s); reinstall or remove it", error);
        return;
    }
    const char *(*version_of)(void) = (const char *(*)(void))dlsym(library, "lw_version");
    const char *version = version_of ? version_of() : "unknown";
    char path[PATH_MAX];
    path_of_code((const void *)version_of, path, sizeof path);
    report_text(r, "c_library", "%s", path);
    if (strcmp(version, lw_version()) != 0)
        report_finding(r, FINDING_WARNING,
                       "the C library %s is version %s, and this is %s; install the same version "
                       "of both",
                       path, version, lw_version());
    dlclose(library);
}

void examine_environment(report *r, const command_host *host) {
    find_dead_paths(r);
    find_shadow(r, host ? host->script : "/proc/self/exe");
    examine_c_library(r);
}
