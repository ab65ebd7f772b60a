#include "interpose.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

enum {
    MEMORY = 1 << FAULT_ENOMEM,
    SYSTEM = 1 << FAULT_KILL | 1 << FAULT_EIO,
    STORES = SYSTEM | 1 << FAULT_ENOSPC | 1 << FAULT_EDQUOT,
    WAITS = 1 << FAULT_EINTR,
    MOVES = WAITS | 1 << FAULT_SHORT
};

void (*on_sync)(int descriptor);
bool seems_networked, refuses_inner_stage;
static fault *active;
static atomic_int_least64_t allocations;

void fault_arm(fault *armed)
{
    active = armed;
}

int64_t live_allocations(void)
{
    return allocations;
}

static bool strikes(const char *name, unsigned kinds)
{
    static const int errors[FAULT_KINDS] = {
        [FAULT_ENOSPC] = ENOSPC, [FAULT_EDQUOT] = EDQUOT, [FAULT_EIO] = EIO,
        [FAULT_EMFILE] = EMFILE, [FAULT_ENOMEM] = ENOMEM, [FAULT_EINTR] = EINTR};
    if (!active || !(kinds >> active->kind & 1))
        return false;
    uint64_t call = active->calls++;
    if (call == active->call)
        snprintf(active->struck, sizeof active->struck, "%s", name);
    else if (call < active->call || !active->lasting)
        return false;
    if (active->kind == FAULT_KILL)
        raise(SIGKILL);
    if (errors[active->kind])
        errno = errors[active->kind];
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define REAL(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define WRAP(type, name, kinds, failed, parameters, arguments)                                     \
    REAL(type, name, parameters)                                                                   \
    {                                                                                              \
        return strikes(#name, kinds) ? (failed) : __real_##name arguments;                         \
    }

/* clang-format off */
WRAP(int, open64, (flags & O_CREAT ? STORES : SYSTEM) | WAITS | 1 << FAULT_EMFILE, -1,
     (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(int, mkdir, STORES, -1, (const char *path, mode_t mode), (path, mode))
WRAP(int, rename, STORES, -1, (const char *from, const char *to), (from, to))
WRAP(int, symlink, STORES, -1, (const char *text, const char *path), (text, path))
WRAP(int, fchmod, SYSTEM, -1, (int file, mode_t mode), (file, mode))
WRAP(int, futimens, SYSTEM, -1, (int file, const void *times), (file, times))
WRAP(ssize_t, readlink, SYSTEM, -1, (const char *path, char *text, size_t size), (path, text, size))
WRAP(int, truncate64, SYSTEM | WAITS, -1, (const char *path, off_t size), (path, size))
WRAP(int, unlink, SYSTEM, -1, (const char *path), (path))
WRAP(int, rmdir, SYSTEM, -1, (const char *path), (path))
WRAP(int, remove, SYSTEM, -1, (const char *path), (path))
WRAP(int, access, SYSTEM, -1, (const char *path, int mode), (path, mode))
WRAP(int, stat64, SYSTEM, -1, (const char *path, void *facts), (path, facts))
WRAP(int, lstat64, SYSTEM, -1, (const char *path, void *facts), (path, facts))
WRAP(int, fstat64, SYSTEM, -1, (int file, void *facts), (file, facts))
WRAP(int, statx, SYSTEM, -1, (int file, const char *path, int flags, unsigned mask, void *facts),
     (file, path, flags, mask, facts))
WRAP(void *, opendir, SYSTEM | MEMORY | 1 << FAULT_EMFILE, NULL, (const char *path), (path))
WRAP(ssize_t, getdirentries64, SYSTEM, -1, (int file, char *entries, size_t size, off_t *at),
     (file, entries, size, at))
WRAP(char *, getcwd, SYSTEM, NULL, (char *text, size_t size), (text, size))
WRAP(void *, mmap64, (file < 0 ? 1 << FAULT_KILL : SYSTEM) | MEMORY, MAP_FAILED,
     (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset))
WRAP(int, munmap, 1 << FAULT_KILL, -1, (void *at, size_t size), (at, size))
WRAP(int, madvise, MEMORY | 1 << FAULT_KILL, -1, (void *at, size_t size, int how), (at, size, how))
WRAP(int, pthread_setspecific, MEMORY, errno, (pthread_key_t key, const void *value), (key, value))
WRAP(int, pthread_create, MEMORY, errno,
     (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *context),
     (thread, how, run, context))
/* clang-format on */

REAL(int, statfs64, (const char *path, struct statfs *facts))
{
    int result = strikes("statfs64", SYSTEM | WAITS) ? -1 : __real_statfs64(path, facts);
    if (seems_networked)
        facts->f_type = NFS_SUPER_MAGIC;
    return result;
}

/* Only in $TMPDIR, so that the stage of a process that is killed goes with the test's files. */
REAL(char *, mkdtemp, (char *path))
{
    const char *allowed = getenv("TMPDIR");
    if (allowed && strncmp(path, allowed, strlen(allowed)) != 0) {
        errno = EACCES;
        return NULL;
    }
    return strikes("mkdtemp", STORES) ? NULL : __real_mkdtemp(path);
}

/* A stage in the archive is the first file that a writer allocates. */
REAL(int, posix_fallocate64, (int file, off_t at, off_t size))
{
    if (refuses_inner_stage) {
        refuses_inner_stage = false;
        return EOPNOTSUPP;
    }
    return strikes("posix_fallocate64", STORES | WAITS) ? errno
                                                        : __real_posix_fallocate64(file, at, size);
}

REAL(ssize_t, pwrite64, (int file, const void *data, size_t size, off_t at))
{
    if (!strikes("pwrite64", STORES | MOVES | 1 << FAULT_TORN))
        return __real_pwrite64(file, data, size, at);
    if (active->kind != FAULT_SHORT && active->kind != FAULT_TORN && active->kind != FAULT_ENOSPC)
        return -1;
    /* A disk that fills takes what fits. */
    ssize_t written = __real_pwrite64(file, data, (size + 1) / 2, at);
    if (active->kind == FAULT_TORN)
        raise(SIGKILL);
    return active->kind == FAULT_SHORT ? written : -1;
}

REAL(ssize_t, pread64, (int file, void *data, size_t size, off_t at))
{
    if (!strikes("pread64", SYSTEM | MOVES))
        return __real_pread64(file, data, size, at);
    return active->kind == FAULT_SHORT ? __real_pread64(file, data, (size + 1) / 2, at) : -1;
}

REAL(int, fsync, (int file))
{
    if (strikes("fsync", STORES | WAITS))
        return -1;
    if (!on_sync)
        return __real_fsync(file);
    on_sync(file);
    return 0;
}

/* As on Linux, the descriptor is gone whatever close() says. */
REAL(int, close, (int file))
{
    bool struck = strikes("close", STORES | WAITS);
    int result = __real_close(file);
    return struck ? -1 : result;
}

static void *count_new(void *block, const void *earlier)
{
    allocations += block && !earlier;
    return block;
}

REAL(void *, malloc, (size_t size))
{
    return strikes("malloc", MEMORY) ? NULL : count_new(__real_malloc(size), NULL);
}

REAL(void *, calloc, (size_t count, size_t size))
{
    return strikes("calloc", MEMORY) ? NULL : count_new(__real_calloc(count, size), NULL);
}

REAL(void *, aligned_alloc, (size_t unit, size_t size))
{
    return strikes("aligned_alloc", MEMORY) ? NULL
                                            : count_new(__real_aligned_alloc(unit, size), NULL);
}

REAL(void *, realloc, (void *block, size_t size))
{
    return strikes("realloc", MEMORY) ? NULL : count_new(__real_realloc(block, size), block);
}

REAL(void *, reallocarray, (void *block, size_t count, size_t size))
{
    return strikes("reallocarray", MEMORY)
               ? NULL
               : count_new(__real_reallocarray(block, count, size), block);
}

REAL(char *, strdup, (const char *text))
{
    return strikes("strdup", MEMORY) ? NULL : count_new(__real_strdup(text), NULL);
}

REAL(void, free, (void *block))
{
    allocations -= block != NULL;
    __real_free(block);
}
