/* Preloaded into the command, it fails one call that reads below a directory. interpose.c would not
 * reach the calls of libotf2, or of another process.
 *
 * $FAILING_READ is "CALL ERRNO SPAN DIRECTORY": SPAN calls fail, from number CALL on. The first is
 * named on standard error. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool strikes(const char *name, const char *path)
{
    static atomic_long calls;
    char *rest = getenv("FAILING_READ");
    if (!rest)
        return false;
    long first = strtol(rest, &rest, 10), error = strtol(rest, &rest, 10);
    long span = strtol(rest, &rest, 10);
    const char *directory = rest + 1;
    if (strncmp(path, directory, strlen(directory)) != 0)
        return false;
    long call = calls++;
    if (call < first || call - first >= span)
        return false;
    if (call == first)
        dprintf(STDERR_FILENO, "struck %s %s\n", name, path);
    errno = (int)error;
    return true;
}

static bool strikes_open(const char *name, int file)
{
    char link[32], path[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && strikes(name, path);
}

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define WRAP(type, name, test, failed, parameters, arguments)                                      \
    type name parameters                                                                           \
    {                                                                                              \
        return test ? (failed) : REAL(name) arguments;                                             \
    }
#define BY_PATH(type, name, ...) WRAP(type, name, strikes(#name, path), __VA_ARGS__)
#define BY_FILE(type, name, file, ...) WRAP(type, name, strikes_open(#name, file), __VA_ARGS__)

/* clang-format off */
BY_PATH(int, access, -1, (const char *path, int mode), (path, mode))
BY_PATH(int, stat64, -1, (const char *path, struct stat64 *facts), (path, facts))
BY_PATH(int, lstat64, -1, (const char *path, struct stat64 *facts), (path, facts))
BY_PATH(DIR *, opendir, NULL, (const char *path), (path))
WRAP(FILE *, fopen, *mode == 'r' && strikes("fopen", path), NULL,
     (const char *path, const char *mode), (path, mode))
WRAP(FILE *, fopen64, *mode == 'r' && strikes("fopen64", path), NULL,
     (const char *path, const char *mode), (path, mode))
BY_FILE(int, fstat64, file, -1, (int file, struct stat64 *facts), (file, facts))
BY_FILE(struct dirent64 *, readdir64, dirfd(directory), NULL, (DIR *directory), (directory))
BY_FILE(ssize_t, getdirentries64, file, -1, (int file, char *entries, size_t size, off64_t *at),
        (file, entries, size, at))
BY_FILE(ssize_t, pread64, file, -1, (int file, void *data, size_t size, off64_t at),
        (file, data, size, at))
BY_FILE(size_t, fread, fileno(file), (file->_flags |= _IO_ERR_SEEN, 0),
        (void *data, size_t size, size_t count, FILE *file), (data, size, count, file))
/* clang-format on */

int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if ((flags & O_ACCMODE) == O_RDONLY && strikes("open64", path))
        return -1;
    return REAL(open64)(path, flags, mode);
}
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
