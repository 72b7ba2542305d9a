#include "devices/gpu/cuda/toolkits.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "devices/gpu/cuda/nvrtc.h"
#include "devices/gpu/shared_library.h"

static toolkit_list found;
static const char *package_folders;

/* Where libraries may lie below a folder. */
static const char *const here[] = {"", NULL};
static const char *const below_root[] = {"", "/lib64", "/lib", "/targets/*/lib", NULL};
static const char *const beside_programs[] = {"/../lib64", "/../lib", NULL};
static const char *const below_packages[] = {"/nvidia/cu[0-9]*/lib", "/nvidia/cuda_nvrtc/lib",
                                             NULL};
static const char *const below_environment[] = {"/lib/python3*/site-packages/nvidia/cu[0-9]*/lib",
                                                "/lib/python3*/site-packages/nvidia/cuda_nvrtc/lib",
                                                NULL};

static void add(const char *origin, const char *path) {
    char resolved[PATH_MAX];
    bool exists = realpath(path, resolved);
    const char *name = exists ? resolved : path;
    for (int i = 0; i < found.count; i++)
        if (strcmp(found.items[i].path, name) == 0) return;
    if (found.count == MOST_TOOLKITS || strlen(name) >= TOOLKIT_PATH_ROOM) return;
    cuda_toolkit *toolkit = &found.items[found.count++];
    memcpy(toolkit->path, name, strlen(name) + 1);
    toolkit->origin = origin;
    if (exists)
        nvrtc_probe(toolkit);
    else
        phrase_append(&toolkit->fault, "it is a link to nothing");
}

static void search_pattern(const char *origin, const char *folder, const char *const *places) {
    for (; *places; places++) {
        char pattern[PATH_MAX];
        glob_t matches = {0};
        int length = snprintf(pattern, sizeof pattern, "%s%s/libnvrtc.so.[0-9]*", folder, *places);
        if (length < PATH_MAX && glob(pattern, 0, NULL, &matches) == 0)
            for (size_t i = 0; i < matches.gl_pathc; i++) add(origin, matches.gl_pathv[i]);
        globfree(&matches);
    }
}

/* `folders` are separated by colons, and may be NULL. */
static void search_folders(const char *origin, const char *folders, const char *const *places) {
    while (folders && *folders) {
        char escaped[PATH_MAX];
        size_t length = 0;
        for (; *folders && *folders != ':'; folders++) {
            if (length + 2 >= sizeof escaped) continue;
            if (strchr("*?[\\", *folders)) escaped[length++] = '\\';
            escaped[length++] = *folders;
        }
        escaped[length] = '\0';
        if (length > 0) search_pattern(origin, escaped, places);
        if (*folders) folders++;
    }
}

static void search_variable(const char *name, const char *const *places) {
    search_folders(name, getenv(name), places);
}

static void ask_loader(void) {
    static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        void *library = dlopen(names[i], RTLD_LAZY);
        if (!library) continue;
        char path[PATH_MAX];
        path_of_code(dlsym(library, "nvrtcVersion"), path, sizeof path);
        if (*path) add("the loader", path);
        dlclose(library);
    }
}

static void search(void) {
    if (getenv("LANEWISE_CUDA_PATH")) {
        search_variable("LANEWISE_CUDA_PATH", below_root);
        return;
    }
    search_variable("CUDA_HOME", below_root);
    search_variable("CUDA_PATH", below_root);
    search_folders("pip", package_folders, below_packages);
    search_folders("pip", getenv("VIRTUAL_ENV"), below_environment);
    search_folders("conda", getenv("CONDA_PREFIX"), below_root);
    search_folders("pip", getenv("CONDA_PREFIX"), below_environment);
    search_variable("PATH", beside_programs);
    search_variable("LD_LIBRARY_PATH", here);
    ask_loader();
    search_pattern("/usr/local", "/usr/local/cuda*", below_root);
    search_pattern("/opt", "/opt/cuda*", below_root);
}

void cuda_set_package_folders(const char *folders) { package_folders = folders; }

const toolkit_list *cuda_toolkits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search);
    return &found;
}
