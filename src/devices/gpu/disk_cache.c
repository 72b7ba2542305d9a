/* An entry is a header, the compiler's description, the source and the binary. Its name is only a
 * hash, so a reader compares the texts, and a driver never sees bytes that fail the checksum. */
#include "devices/gpu/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/hash_table.h"
#include "base/memory.h"

enum { CACHE_BYTES = 512 << 20, LARGEST_ENTRY = 64 << 20, WRITES_PER_SWEEP = 64, HASH_DIGITS = 16 };

static const char suffix[] = ".kernel";

typedef struct {
    char format[8];
    uint64_t compiler_size, source_size, binary_size, checksum;
} entry_header;

static entry_header header_for(const char *compiler, const char *source, gpu_binary binary) {
    return (entry_header){"lanewk1", strlen(compiler), strlen(source), binary.size,
                          hash_bytes(binary.size, binary.bytes, binary.size)};
}

static bool fits(int length) { return length > 0 && length < PATH_MAX; }

bool disk_cache_folder(char folder[PATH_MAX]) {
    const char *chosen = getenv("LANEWISE_CACHE_DIR"), *shared = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen) return *chosen && fits(snprintf(folder, PATH_MAX, "%s/kernels", chosen));
    if (shared && *shared == '/')
        return fits(snprintf(folder, PATH_MAX, "%s/lanewise/kernels", shared));
    return home && *home && fits(snprintf(folder, PATH_MAX, "%s/.cache/lanewise/kernels", home));
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash_word(hash, strlen(text)), text, strlen(text));
}

static bool locate(char folder[PATH_MAX], char path[PATH_MAX], const char *compiler,
                   const char *source) {
    return disk_cache_folder(folder) &&
           fits(snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%s", folder,
                         hash_text(hash_text(0, compiler), source), suffix));
}

/* Reading */

static bool continues_with(FILE *file, const char *text) {
    char piece[4096];
    for (size_t left = strlen(text), size; left > 0; left -= size, text += size) {
        size = left < sizeof piece ? left : sizeof piece;
        if (fread(piece, 1, size, file) != size || memcmp(piece, text, size) != 0) return false;
    }
    return true;
}

static gpu_binary read_entry(FILE *file, const char *compiler, const char *source) {
    entry_header header;
    if (fread(&header, sizeof header, 1, file) != 1 || header.binary_size > LARGEST_ENTRY ||
        !continues_with(file, compiler) || !continues_with(file, source))
        return (gpu_binary){0};
    gpu_binary binary = {memory_try_allocate(header.binary_size), header.binary_size};
    if (binary.bytes && fread(binary.bytes, 1, binary.size, file) == binary.size) {
        entry_header expected = header_for(compiler, source, binary);
        if (memcmp(&header, &expected, sizeof header) == 0) return binary;
    }
    memory_free(binary.bytes);
    return (gpu_binary){0};
}

gpu_binary disk_cache_read(const char *compiler, const char *source) {
    char folder[PATH_MAX], path[PATH_MAX];
    FILE *file = locate(folder, path, compiler, source) ? fopen(path, "rbe") : NULL;
    if (!file) return (gpu_binary){0};
    gpu_binary binary = read_entry(file, compiler, source);
    if (binary.bytes) futimens(fileno(file), NULL); /* a sweep spares the lately used */
    fclose(file);
    return binary;
}

/* Sweeping */

typedef struct {
    int64_t bytes;
    time_t oldest, newest;
} census;

/* An entry, or what a killed process left of one. */
static bool is_ours(const char *name) {
    return strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           strncmp(name + HASH_DIGITS, suffix, strlen(suffix)) == 0;
}

/* Removes the entries last used before `cutoff`, and describes the rest. */
static census remove_older(DIR *folder, time_t cutoff) {
    census left = {0};
    rewinddir(folder);
    for (const struct dirent *each; (each = readdir(folder));) {
        struct stat facts;
        if (!is_ours(each->d_name) || fstatat(dirfd(folder), each->d_name, &facts, 0) != 0)
            continue;
        if (facts.st_mtime < cutoff) {
            unlinkat(dirfd(folder), each->d_name, 0);
            continue;
        }
        if (left.bytes == 0 || facts.st_mtime < left.oldest) left.oldest = facts.st_mtime;
        if (facts.st_mtime > left.newest) left.newest = facts.st_mtime;
        left.bytes += facts.st_size;
    }
    return left;
}

/* Each round drops the older half of the span of ages. */
static void sweep(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return;
    census left = remove_older(folder, 0);
    while (left.bytes > CACHE_BYTES)
        left = remove_older(folder, left.oldest + (left.newest - left.oldest) / 2 + 1);
    closedir(folder);
}

/* Writing */

/* Entries are code that will be run, so the folders are private. */
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

typedef struct {
    const void *bytes;
    size_t size;
} piece;

static void write_file(char *path, int count, const piece *pieces) {
    lw_scope quiet;
    scope_init(&quiet, NULL);
    make_folders(path);
    atomic_file file = atomic_file_open(&quiet, path);
    for (int i = 0; file.stream && i < count; i++)
        fwrite(pieces[i].bytes, 1, pieces[i].size, file.stream);
    atomic_file_close(&quiet, file);
}

void disk_cache_write(const char *compiler, const char *source, gpu_binary binary) {
    static atomic_uint writes;
    char folder[PATH_MAX], path[PATH_MAX];
    if (binary.size > LARGEST_ENTRY || !locate(folder, path, compiler, source)) return;
    if (writes++ % WRITES_PER_SWEEP == 0) sweep(folder);
    entry_header header = header_for(compiler, source, binary);
    write_file(path, 4,
               (piece[]){{&header, sizeof header},
                         {compiler, header.compiler_size},
                         {source, header.source_size},
                         {binary.bytes, binary.size}});
}

void dump_source(const char *source, const char *extension) {
    const char *folder = getenv("LANEWISE_DUMP_KERNELS");
    char path[PATH_MAX];
    if (folder && *folder &&
        fits(snprintf(path, sizeof path, "%s/%016" PRIx64 ".%s", folder, hash_text(0, source),
                      extension)))
        write_file(path, 1, &(piece){source, strlen(source)});
}
