#include "base/error.h"

#include "base/shelter.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const failure none;
const failure out_of_memory = {TARC_ERROR_MEMORY, 0, -1, "out of memory"};

static THREAD_LOCAL const failure *latest = &none;
static THREAD_LOCAL failure *room; /* made for a thread's first failure that is no constant */
static pthread_key_t thread_end;
static bool has_key;

/* For when memory has run out, which is just when there is something to tell. */
static failure spare_rooms[16];
static atomic_uint spare_rooms_taken;

static void free_room(void *block)
{
    latest = &none;
    room = NULL;
    tarc_private_free(block);
}

/* Early, since the C library allocates for all but a process's first 32 keys. */
__attribute__((constructor(101))) static void watch_threads(void)
{
    has_key = pthread_key_create(&thread_end, free_room) == 0;
}

static void make_room(failure **place)
{
    if (*place)
        return;
    if ((*place = tarc_private_allocate(sizeof **place, false)) && has_key)
        (void)pthread_setspecific(thread_end, *place);
    unsigned spare = *place ? UINT_MAX : spare_rooms_taken++;
    if (spare < sizeof spare_rooms / sizeof *spare_rooms)
        *place = &spare_rooms[spare];
}

static void remember(const failure *next)
{
    if (!room)
        SHELTERED_VOID(make_room, &room);
    if (room)
        *room = *next;
    latest = room ? room : &out_of_memory;
}

const char *tarc_version(void)
{
    return PACKAGE_VERSION;
}

const char *tarc_status_name(tarc_status status)
{
    static const char *const names[] = {
        [TARC_OK] = "success",
        [TARC_ERROR_ARGUMENT] = "invalid argument",
        [TARC_ERROR_MEMORY] = "out of memory",
        [TARC_ERROR_IO] = "input or output failed",
        [TARC_ERROR_NO_SPACE] = "no space",
        [TARC_ERROR_EXISTS] = "already exists",
        [TARC_ERROR_NOT_FOUND] = "not found",
        [TARC_ERROR_NOT_ARCHIVE] = "not a tarc archive",
        [TARC_ERROR_VERSION] = "newer format version",
        [TARC_ERROR_DAMAGED] = "damaged",
        [TARC_ERROR_LIMIT] = "past a limit",
        [TARC_ERROR_COLLECTIVE] = "communication between ranks failed",
        [TARC_ERROR_TIMEOUT] = "timed out",
        [TARC_ERROR_FORKED] = "handle of the parent process",
    };
    return (unsigned)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

const char *tarc_error_message(void)
{
    return latest->message;
}

int tarc_error_errno(void)
{
    return latest->error_number;
}

int64_t tarc_error_rank(void)
{
    return latest->status == TARC_OK ? -1 : latest->rank;
}

/* Looking for a translation takes locks, and calls free(NULL). */
static const char *text_of_errno(int error_number, char *text, size_t size)
{
#if __GLIBC_PREREQ(2, 32)
    if (strerrordesc_np(error_number))
        return strerrordesc_np(error_number);
#endif
    return strerror_r(error_number, text, size);
}

static void describe(tarc_status status, int error_number, const char *format, va_list *arguments)
{
    failure next = {.status = status, .error_number = error_number, .rank = -1};
    char cause[128] = "";
    if (error_number != 0) {
        char text[sizeof cause - 2];
        snprintf(cause, sizeof cause, ": %s", text_of_errno(error_number, text, sizeof text));
    }
    /* A very long path is cut, rather than the cause behind it. */
    vsnprintf(next.message, sizeof next.message - strlen(cause), format, *arguments);
    memcpy(next.message + strlen(next.message), cause, strlen(cause) + 1);
    remember(&next);
}

tarc_status tarc_set_error(tarc_status status, int error_number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SHELTERED_VOID(describe, status, error_number, format, &arguments);
    va_end(arguments);
    return status;
}

void failure_keep(failure *first, tarc_status status)
{
    if (status == TARC_OK || first->status != TARC_OK)
        return;
    *first = *latest;
    first->status = status;
}

void failure_add(failure *kept, const char *format, ...)
{
    size_t used = strlen(kept->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(kept->message + used, sizeof kept->message - used, format, arguments);
    va_end(arguments);
}

tarc_status failure_raise(const failure *kept)
{
    if (kept->status != TARC_OK)
        remember(kept);
    return (tarc_status)kept->status;
}

tarc_status failure_raise_constant(const failure *constant)
{
    latest = constant;
    return (tarc_status)constant->status;
}
