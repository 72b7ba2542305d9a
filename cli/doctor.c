#include "doctor.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/lapack/provider.h"
#include "devices/cpu/isa.h"
#include "devices/gpu/disk_cache.h"
#include "devices/gpu/shared_library.h"
#include "lanewise/runtime.h"

static void examine_build(report *r, const command_host *host) {
    char path[PATH_MAX] = "";
    if (host)
        path_of_code((const void *)lw_version, path, sizeof path);
    else if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        *path = '\0';
    report_group(r, "lanewise");
    report_text(r, "version", "%s", lw_version());
    report_text(r, "file", "%s", path);
    report_text(r, "build", "%s", BUILD_TYPE);
    report_text(r, "compiler", "%s", BUILD_COMPILER);
    if (*BUILD_SANITIZERS) report_text(r, "sanitizers", "%s", BUILD_SANITIZERS);
    report_text(r, "kernel_cache", "%s", disk_cache_folder(path) ? path : "off");
    report_close(r);
}

static void examine_system(report *r) {
    struct utsname system = {0};
    char c_library[64] = "";
    uname(&system);
#ifdef _CS_GNU_LIBC_VERSION
    confstr(_CS_GNU_LIBC_VERSION, c_library, sizeof c_library);
#endif
    phrase available = {0};
    for (int i = 0; isa_available(i); i++)
        phrase_append(&available, "%s%s", i ? " " : "", isa_available(i)->name);
    lw_scope *s = lw_scope_new();
    const instruction_set *isa = isa_current(s);

    report_group(r, "system");
    report_text(r, "kernel", "%s %s", system.sysname, system.release);
    report_text(r, "machine", "%s", system.machine);
    report_text(r, "libc", "%s", c_library);
    report_text(r, "instruction_set", "%s", scope_ok(s) ? isa->name : "");
    report_text(r, "instruction_sets", "%s", available.chars);
    report_number(r, "threads", lw_get_num_threads());
    report_close(r);
    lw_scope_free(s);
}

static void examine_lapack(report *r) {
    lw_scope *s = lw_scope_new();
    const lapack_provider *found = lapack_search(s);
    report_group(r, "lapack");
    report_text(r, "origin", "%s", !found ? "" : found->origin ? found->origin : "none");
    if (found && found->origin) {
        report_text(r, "file", "%s", found->library.file.chars);
        if (found->library.get_threads) report_number(r, "threads", found->library.get_threads());
    }
    if (found && found->passed_over.length)
        report_text(r, "passed_over", "%s", found->passed_over.chars);
    report_close(r);
    if (!found)
        report_finding(r, FINDING_ERROR, "%s", lw_scope_message(s));
    else if (!found->origin)
        report_finding(r, FINDING_WARNING,
                       "there is no LAPACK, so large matrices are slow; install OpenBLAS, or name "
                       "a library in LANEWISE_LAPACK");
    lw_scope_free(s);
}

exit_code doctor_command(const command_host *host, int count, char *const *arguments) {
    for (int i = 0; i < count; i++)
        if (strcmp(arguments[i], "--json") != 0) return reject_argument(arguments[i]);
    report r = report_begin(count > 0);
    examine_build(&r, host);
    examine_system(&r);
    examine_lapack(&r);
    if (host) host->examine(host, &r);
    examine_environment(&r, host);
    examine_devices(&r);
    report_end(&r);
    return r.error_count ? COMMAND_FAILED : COMMAND_SUCCEEDED;
}
