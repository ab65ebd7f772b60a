/* OTF2's error interface. Descriptions come from the real library if there is one. */
#include "real.h"

#include <errno.h>
#include <stdio.h>

typedef struct error_entry {
    const char *name, *description;
    OTF2_ErrorCode code;
    int error_number;
} error_entry;

/* clang-format off */
#define SYSTEM(name) {#name, NULL, OTF2_ERROR_##name, name}
#define OWN(name, description) {#name, description, OTF2_ERROR_##name, 0}
/* clang-format on */

static const error_entry errors[] = {
    {"SUCCESS", "No error", OTF2_SUCCESS, 0},
    {"WARNING", "A warning", OTF2_WARNING, 0},
    {"ABORT", "A fatal error", OTF2_ABORT, 0},
    {"DEPRECATED", "The function is deprecated", OTF2_DEPRECATED, 0},
    /* clang-format off */
    SYSTEM(E2BIG), SYSTEM(EACCES), SYSTEM(EADDRNOTAVAIL), SYSTEM(EAFNOSUPPORT), SYSTEM(EAGAIN),
    SYSTEM(EALREADY), SYSTEM(EBADF), SYSTEM(EBADMSG), SYSTEM(EBUSY), SYSTEM(ECANCELED),
    SYSTEM(ECHILD), SYSTEM(ECONNREFUSED), SYSTEM(ECONNRESET), SYSTEM(EDEADLK), SYSTEM(EDESTADDRREQ),
    SYSTEM(EDOM), SYSTEM(EDQUOT), SYSTEM(EEXIST), SYSTEM(EFAULT), SYSTEM(EFBIG),
    SYSTEM(EINPROGRESS), SYSTEM(EINTR), SYSTEM(EINVAL), SYSTEM(EIO), SYSTEM(EISCONN),
    SYSTEM(EISDIR), SYSTEM(ELOOP), SYSTEM(EMFILE), SYSTEM(EMLINK), SYSTEM(EMSGSIZE),
    SYSTEM(EMULTIHOP), SYSTEM(ENAMETOOLONG), SYSTEM(ENETDOWN), SYSTEM(ENETRESET),
    SYSTEM(ENETUNREACH), SYSTEM(ENFILE), SYSTEM(ENOBUFS), SYSTEM(ENODATA), SYSTEM(ENODEV),
    SYSTEM(ENOENT), SYSTEM(ENOEXEC), SYSTEM(ENOLCK), SYSTEM(ENOLINK), SYSTEM(ENOMEM),
    SYSTEM(ENOMSG), SYSTEM(ENOPROTOOPT), SYSTEM(ENOSPC), SYSTEM(ENOSR), SYSTEM(ENOSTR),
    SYSTEM(ENOSYS), SYSTEM(ENOTCONN), SYSTEM(ENOTDIR), SYSTEM(ENOTEMPTY), SYSTEM(ENOTSOCK),
    SYSTEM(ENOTSUP), SYSTEM(ENOTTY), SYSTEM(ENXIO), SYSTEM(EOPNOTSUPP), SYSTEM(EOVERFLOW),
    SYSTEM(EPERM), SYSTEM(EPIPE), SYSTEM(EPROTO), SYSTEM(EPROTONOSUPPORT), SYSTEM(EPROTOTYPE),
    SYSTEM(ERANGE), SYSTEM(EROFS), SYSTEM(ESPIPE), SYSTEM(ESRCH), SYSTEM(ESTALE), SYSTEM(ETIME),
    SYSTEM(ETIMEDOUT), SYSTEM(ETXTBSY), SYSTEM(EWOULDBLOCK), SYSTEM(EXDEV),
    /* clang-format on */
    OWN(END_OF_FUNCTION, "A function ended without a result"),
    OWN(INVALID_CALL, "The call is not allowed in this state"),
    OWN(INVALID_ARGUMENT, "An argument is not valid"),
    OWN(INVALID_RECORD, "A record is not valid"),
    OWN(INVALID_DATA, "The data is not valid"),
    OWN(INVALID_SIZE_GIVEN, "A size is out of range"),
    OWN(UNKNOWN_TYPE, "A type is unknown"),
    OWN(INTEGRITY_FAULT, "The state is inconsistent"),
    OWN(MEM_FAULT, "Memory could not be used"),
    OWN(MEM_ALLOC_FAILED, "Out of memory"),
    OWN(PROCESSED_WITH_FAULTS, "The operation met errors"),
    OWN(INDEX_OUT_OF_BOUNDS, "An index is out of range"),
    OWN(INVALID_LINENO, "A line number is not valid"),
    OWN(END_OF_BUFFER, "The buffer has ended"),
    OWN(FILE_INTERACTION, "A file operation failed"),
    OWN(FILE_CAN_NOT_OPEN, "A file could not be opened"),
    OWN(INTERRUPTED_BY_CALLBACK, "A callback stopped the operation"),
    OWN(PROPERTY_NAME_INVALID, "The property's name is not valid"),
    OWN(PROPERTY_EXISTS, "The property is set already"),
    OWN(PROPERTY_NOT_FOUND, "There is no such property"),
    OWN(PROPERTY_VALUE_INVALID, "The property's value is not valid"),
    OWN(FILE_COMPRESSION_NOT_SUPPORTED, "That compression is not available"),
    OWN(DUPLICATE_MAPPING_TABLE, "A mapping table is defined twice"),
    OWN(INVALID_FILE_MODE_TRANSITION, "The file mode cannot change in that way"),
    OWN(COLLECTIVE_CALLBACK, "A collective callback failed"),
    OWN(FILE_SUBSTRATE_NOT_SUPPORTED, "That file substrate is not available"),
    OWN(INVALID_ATTRIBUTE_TYPE, "The attribute has another type"),
    OWN(LOCKING_CALLBACK, "A locking callback failed"),
    OWN(HINT_INVALID, "The hint does not apply"),
    OWN(HINT_LOCKED, "The hint can no longer change"),
    OWN(HINT_INVALID_VALUE, "The hint's value is not valid"),
    OWN(INVALID, "Not an error code of OTF2"), /* last: it stands for every unknown code */
};

#define ERROR_COUNT (sizeof errors / sizeof *errors)

static OTF2_ErrorCallback error_callback;
static void *error_data;

static const error_entry *entry_of(OTF2_ErrorCode code)
{
    size_t i = 0;
    while (i + 1 < ERROR_COUNT && errors[i].code != code)
        i++;
    return &errors[i];
}

const char *OTF2_Error_GetName(OTF2_ErrorCode code)
{
    return entry_of(code)->name;
}

const char *OTF2_Error_GetDescription(OTF2_ErrorCode code)
{
    __typeof__(OTF2_Error_GetDescription) *real = REAL(OTF2_Error_GetDescription, CALLER);
    if (real)
        return real(code);
    const error_entry *entry = entry_of(code);
    return entry->description ? entry->description : strerror(entry->error_number);
}

OTF2_ErrorCallback OTF2_Error_RegisterCallback(OTF2_ErrorCallback callback, void *data)
{
    __typeof__(OTF2_Error_RegisterCallback) *real = REAL(OTF2_Error_RegisterCallback, CALLER);
    if (real)
        real(callback, data);
    OTF2_ErrorCallback previous = error_callback;
    error_callback = callback;
    error_data = data;
    return previous;
}

OTF2_ErrorCode code_of(tarc_status status)
{
    int error_number = tarc_error_errno();
    for (size_t i = 0; error_number && i < ERROR_COUNT; i++)
        if (errors[i].error_number == error_number)
            return errors[i].code;
    switch (status) {
    case TARC_ERROR_ARGUMENT:
        return OTF2_ERROR_INVALID_ARGUMENT;
    case TARC_ERROR_MEMORY:
        return OTF2_ERROR_MEM_ALLOC_FAILED;
    case TARC_ERROR_NO_SPACE:
        return OTF2_ERROR_ENOSPC;
    case TARC_ERROR_EXISTS:
        return OTF2_ERROR_EEXIST;
    case TARC_ERROR_LIMIT:
        return OTF2_ERROR_INVALID_SIZE_GIVEN;
    case TARC_ERROR_FORKED:
        return OTF2_ERROR_INVALID_CALL;
    default:
        return OTF2_ERROR_FILE_INTERACTION;
    }
}

/* One write, so that the lines of several ranks do not mix. */
static void print(OTF2_ErrorCode code, const char *format, va_list *arguments)
{
    char message[2048];
    vsnprintf(message, sizeof message, format, *arguments);
    fprintf(stderr, "tarc: %s%s\n", code == OTF2_WARNING ? "" : "error: ", message);
}

OTF2_ErrorCode report(const char *file, int line, const char *function, OTF2_ErrorCode code,
                      const char *format, ...)
{
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    if (error_callback)
        error_callback(error_data, file, (uint64_t)line, function, code, format, arguments);
    else
        SHELTERED_VOID(print, code, format, &arguments);
    va_end(arguments);
    errno = saved_errno;
    return code;
}

OTF2_ErrorCode report_no_real(const char *name)
{
    return FAIL(OTF2_ERROR_INVALID_ARGUMENT,
                "%s: the handle is not valid; or the call needs libotf2, which is absent", name);
}
