/* Makes a process see its file system as an NFS client does, at worst: a name that it once found
 * missing stays missing until it opens the directory above, or tries to create that very name.
 * It stands in for the C library's functions, and serves one thread. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

enum { MAX_MISSING = 64 };

static char missing[MAX_MISSING][PATH_MAX];

static bool is_hidden(const char *path, bool creates)
{
    for (size_t i = 0; i < MAX_MISSING; i++) {
        size_t length = strlen(missing[i]);
        if (length == 0 || strncmp(path, missing[i], length) != 0)
            continue;
        if (path[length] == '\0' && creates) {
            *missing[i] = '\0';
        } else if (path[length] == '\0' || path[length] == '/') {
            errno = ENOENT;
            return true;
        }
    }
    return false;
}

/* Takes the result of a system call on `path`, and remembers the first name in it that is missing.
 */
static int noted(long result, const char *path)
{
    if (result >= 0 || errno != ENOENT || *path != '/')
        return (int)result;
    size_t unused = 0;
    while (*missing[unused])
        if (++unused == MAX_MISSING)
            abort();
    const char *end = path;
    do {
        end = strchrnul(end + 1, '/');
        snprintf(missing[unused], PATH_MAX, "%.*s", (int)(end - path), path);
    } while (*end && syscall(SYS_faccessat, AT_FDCWD, missing[unused], F_OK) == 0);
    errno = ENOENT;
    return -1;
}

static void forget_names_in(const char *directory)
{
    size_t length = strlen(directory) - (directory[strlen(directory) - 1] == '/');
    for (size_t i = 0; i < MAX_MISSING; i++)
        if (strncmp(missing[i], directory, length) == 0 &&
            strrchr(missing[i], '/') == missing[i] + length)
            *missing[i] = '\0';
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
INTERPOSED int access(const char *path, int mode)
{
    return is_hidden(path, false) ? -1 : noted(syscall(SYS_faccessat, AT_FDCWD, path, mode), path);
}

INTERPOSED int lstat(const char *path, struct stat *facts)
{
    return is_hidden(path, false)
               ? -1
               : noted(fstatat(AT_FDCWD, path, facts, AT_SYMLINK_NOFOLLOW), path);
}

INTERPOSED int mkdir(const char *path, mode_t mode)
{
    return is_hidden(path, true) ? -1 : noted(mkdirat(AT_FDCWD, path, mode), path);
}

INTERPOSED int rename(const char *from, const char *to)
{
    int result = is_hidden(from, false) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
    if (result == 0)
        is_hidden(to, true);
    return result;
}

INTERPOSED int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (is_hidden(path, flags & O_EXCL))
        return -1;
    int descriptor = noted(openat(AT_FDCWD, path, flags, mode), path);
    if (descriptor >= 0 && flags & O_DIRECTORY)
        forget_names_in(path);
    return descriptor;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
