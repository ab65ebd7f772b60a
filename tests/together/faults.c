/* Stands in for the C library's functions that create things, so that one rank can fail alone. */
#undef _FORTIFY_SOURCE
#include "together.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

_Thread_local int directory_fault, file_fault;

static int fail_with(int number)
{
    errno = number;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
INTERPOSED int mkdirat(int directory, const char *path, mode_t mode)
{
    /* The kernel, too, says that a name is taken before it says that it cannot write. */
    if (directory_fault && faccessat(directory, path, F_OK, 0) != 0)
        return fail_with(directory_fault);
    return (int)syscall(SYS_mkdirat, directory, path, mode);
}

INTERPOSED int mkdir(const char *path, mode_t mode)
{
    return mkdirat(AT_FDCWD, path, mode);
}

static int open_or_fail(int directory, const char *path, int flags, va_list rest)
{
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    if (creates && file_fault)
        return fail_with(file_fault);
    return (int)syscall(SYS_openat, directory, path, flags, creates ? va_arg(rest, mode_t) : 0);
}

INTERPOSED int openat(int directory, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int descriptor = open_or_fail(directory, path, flags, rest);
    va_end(rest);
    return descriptor;
}

INTERPOSED int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int descriptor = open_or_fail(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return descriptor;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void obey_permissions(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    if (syscall(SYS_capget, &header, sets) != 0)
        abort();
    sets[0].effective &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
    if (syscall(SYS_capset, &header, sets) != 0)
        abort();
}
