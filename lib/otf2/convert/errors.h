/* Catches what libotf2 would print, and keeps each thread's first error. */
#ifndef TARC_OTF2_CONVERT_ERRORS_H
#define TARC_OTF2_CONVERT_ERRORS_H

#include "support/status.h"

#include <errno.h>
#include <otf2/otf2.h>

typedef struct otf2_error {
    OTF2_ErrorCode code; /* OTF2_SUCCESS if there was none */
    int error_number;    /* of a failed system call, or 0 */
    char text[256];
} otf2_error;

/* Calls pair up, and may nest. */
void otf2_errors_catch(void);
void otf2_errors_release(void);

/* libotf2 frees a buffer twice after it sees a write fail. While this is on, it is told that such
 * writes succeeded, so only otf2_error_pending() knows of them. */
void otf2_errors_hide_failed_writes(bool hide);

bool otf2_error_pending(void);

/* Returns and forgets the first error since the last call, or else describes `code`. */
otf2_error otf2_take_error(OTF2_ErrorCode code);

static inline tarc_status fail_with_errno(int error_number, const char *action, const char *path)
{
    errno = error_number;
    return fail_system(action, path);
}

#endif
