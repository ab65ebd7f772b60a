/* Status codes and the message that goes with a failure. */
#ifndef TARC_STATUS_H
#define TARC_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tarc/version.h>

#define TARC_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define TARC_BEGIN_C extern "C" {
#define TARC_END_C }
#else
#define TARC_BEGIN_C
#define TARC_END_C
#endif

TARC_BEGIN_C

typedef enum tarc_status {
    TARC_OK = 0,
    TARC_ERROR_ARGUMENT,    /* the call or a setting makes no sense */
    TARC_ERROR_MEMORY,      /* an allocation failed */
    TARC_ERROR_IO,          /* a system call failed; see tarc_error_errno() */
    TARC_ERROR_NO_SPACE,    /* full disk, quota or file size limit */
    TARC_ERROR_EXISTS,      /* the path is taken */
    TARC_ERROR_NOT_FOUND,   /* no such path, location or definition */
    TARC_ERROR_NOT_ARCHIVE, /* the path holds something else */
    TARC_ERROR_VERSION,     /* written by a newer tarc, in a way that this one cannot read */
    TARC_ERROR_DAMAGED,     /* a checksum or a structure is wrong */
    TARC_ERROR_LIMIT,       /* past one of the TARC_MAX_ limits */
    TARC_ERROR_COLLECTIVE,  /* a back end failed, or moved no data */
    TARC_ERROR_TIMEOUT,     /* some ranks did not arrive before the deadline */
    TARC_ERROR_FORKED       /* the handle belongs to the parent of this process */
} tarc_status;

/* A few words for a status, such as "already exists". */
TARC_API const char *tarc_status_name(tarc_status status);

/* The calling thread's latest failure: operation, path, rank and cause. Never NULL. */
TARC_API const char *tarc_error_message(void);

/* The errno behind that failure, on the rank where it happened, or 0. */
TARC_API int tarc_error_errno(void);

/* The first rank that failed in a collective call, or -1 if the failure was not collective. */
TARC_API int64_t tarc_error_rank(void);

/* Records a failure for the calling thread and returns `status`. For back ends and layers on top
 * of tarc. A nonzero `error_number` has its text appended. Arguments may include the old message.
 */
TARC_API tarc_status tarc_set_error(tarc_status status, int error_number, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The library's release, such as "1.0.0". */
TARC_API const char *tarc_version(void);

/* Reads a size as people type it: "4096", "64M", "64mib", "1.5 GB". Every prefix is binary. */
TARC_API tarc_status tarc_parse_size(const char *text, uint64_t *bytes);

/* Reads a duration such as "60s", "1.5 ms", "2min" or "1h". Only 0 may go without a unit. */
TARC_API tarc_status tarc_parse_duration(const char *text, uint64_t *nanoseconds);

TARC_END_C

#endif
