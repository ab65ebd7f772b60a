/* What every file of the drop-in needs: OTF2's declarations, telling tarc's handles from those of
 * a real libotf2 in the same process, and reporting errors as OTF2 does. */
#ifndef TARC_OTF2_DROP_IN_HANDLE_H
#define TARC_OTF2_DROP_IN_HANDLE_H

#include "support/array.h"
#include "support/shelter.h"

#include <stdarg.h>
#include <string.h>
#include <tarc/tarc.h>

#define OTF2_IGNORE_ATTRIBUTE_DEPRECATED
#pragma GCC visibility push(default)
#include <otf2/OTF2_EventSizeEstimator.h>
#include <otf2/otf2.h>
#pragma GCC visibility pop

#include "otf2/forms.h"

/* The first word of every handle made here. libotf2's start with a pointer, a count or a mode. */
#define HANDLE_TAG UINT64_C(0xa7c0746172632df2)

static inline bool is_ours(const void *handle)
{
    uint64_t tag = 0;
    if (handle)
        memcpy(&tag, handle, sizeof tag);
    return __builtin_expect(tag == HANDLE_TAG, 1);
}

/* Wipes the tag, or libotf2 could get the memory next and leave it in a structure's padding. */
static inline void free_handle(void *handle)
{
    *(volatile uint64_t *)handle = 0;
    free(handle);
}

/* Passes a message to the program's error callback, or else prints it. Returns the code. */
OTF2_ErrorCode report(const char *file, int line, const char *function, OTF2_ErrorCode code,
                      const char *format, ...) __attribute__((cold, format(printf, 5, 6)));

OTF2_ErrorCode report_no_real(const char *name) __attribute__((cold));

/* The OTF2 code for the calling thread's latest failure in libtarc. */
OTF2_ErrorCode code_of(tarc_status status);

#define FAIL(code, ...) report(__FILE__, __LINE__, __func__, code, __VA_ARGS__)
#define FAIL_AS_TARC(status) FAIL(code_of(status), "%s", tarc_error_message())
#define FAIL_NULL() FAIL(OTF2_ERROR_INVALID_ARGUMENT, "%s got a null pointer", __func__)
#define FAIL_MEMORY() FAIL(OTF2_ERROR_MEM_ALLOC_FAILED, "%s ran out of memory", __func__)

/* Stores a result through the pointer that the program gave for it. */
#define GIVE(place, value) ((place) ? (*(place) = (value), OTF2_SUCCESS) : FAIL_NULL())

static inline OTF2_ErrorCode give_version(uint8_t *major, uint8_t *minor, uint8_t *bugfix)
{
    if (!major || !minor || !bugfix)
        return FAIL_NULL();
    *major = OTF2_VERSION_MAJOR;
    *minor = OTF2_VERSION_MINOR;
    *bugfix = OTF2_VERSION_BUGFIX;
    return OTF2_SUCCESS;
}

#endif
