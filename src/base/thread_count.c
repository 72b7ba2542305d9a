#include "base/thread_count.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/scope.h"
#include "base/warning.h"

enum { LONGEST_PATH = 4096 };

static atomic_int thread_count; /* 0 until first needed */

/* Up to two numbers from the file `name` of `folder`. What is missing, or is "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, int64_t numbers[2]) {
    char path[LONGEST_PATH + 32], line[64];
    numbers[0] = numbers[1] = 0;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return;
    if (fgets(line, sizeof line, file)) {
        char *rest;
        numbers[0] = strtoll(line, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    fclose(file);
}

/* Version 2 of control groups keeps the quota and its period in one file, version 1 in two. */
static int64_t folder_quota(const char *folder, bool is_version_2) {
    int64_t quota[2], period[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    period[0] = quota[1];
    if (!is_version_2 && quota[0] > 0) read_numbers(folder, "cpu.cfs_period_us", period);
    return quota[0] > 0 && period[0] > 0 ? divide_up(quota[0], period[0]) : MAX_THREADS;
}

/* The names are joined by commas, and cpuset and cpuacct are others. */
static bool lists_cpu(const char *controllers) {
    for (const char *at = controllers; (at = strstr(at, "cpu")); at++)
        if (at[3] == ',' || at[3] == '\0') return true;
    return false;
}

/* Each line of the membership file is "id:controllers:path", and every ancestor's quota binds. */
int cgroup_quota(const char *root, const char *membership_file) {
    FILE *file = fopen(membership_file, "re");
    if (!file) return MAX_THREADS;
    int64_t quota = MAX_THREADS;
    char line[LONGEST_PATH / 2], folder[LONGEST_PATH];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path) continue;
        *path++ = '\0';
        bool is_version_2 = !*controllers;
        if (!is_version_2 && !lists_cpu(controllers)) continue;
        snprintf(folder, sizeof folder, "%s/%s%s", root, controllers,
                 strcmp(path, "/") ? path : "");
        while (strlen(folder) > strlen(root)) {
            quota = smaller(quota, folder_quota(folder, is_version_2));
            *strrchr(folder, '/') = '\0';
        }
    }
    fclose(file);
    return (int)quota;
}

static int64_t allowed_processors(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

static int available_processors(void) {
    return (int)clamp(allowed_processors(), 1, cgroup_quota("/sys/fs/cgroup", "/proc/self/cgroup"));
}

static int default_thread_count(void) {
    const char *setting = getenv("LANEWISE_NUM_THREADS");
    if (!setting || !*setting) return available_processors();
    char *rest;
    long count = strtol(setting, &rest, 10);
    if (!*rest && count >= 1 && count <= MAX_THREADS) return (int)count;
    issue_warning(LW_WARNING_RUNTIME,
                  "LANEWISE_NUM_THREADS=%.64s is ignored: it must be a whole number from 1 to %d",
                  setting, MAX_THREADS);
    return available_processors();
}

int lw_get_num_threads(void) {
    int unset = 0;
    if (atomic_load(&thread_count) == unset)
        atomic_compare_exchange_strong(&thread_count, &unset, default_thread_count());
    return atomic_load(&thread_count);
}

void lw_set_num_threads(lw_scope *s, int count) {
    if (count < 1 || count > MAX_THREADS)
        scope_fail(s, LW_ERROR_VALUE, "set_num_threads: the count must be from 1 to %d, not %d",
                   MAX_THREADS, count);
    if (scope_ok(s)) atomic_store(&thread_count, count);
}
