#include "otf2/convert/errors.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t handler_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned catchers;
static OTF2_ErrorCallback earlier_handler;

static _Thread_local otf2_error first_error;
static _Thread_local bool hiding_failed_writes;

static bool is_failed_write(const char *function)
{
    return strcmp(function, "otf2_file_posix_write") == 0 ||
           strcmp(function, "otf2_file_posix_close") == 0;
}

static OTF2_ErrorCode on_error(void *context, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)context, (void)file, (void)line;
    int error_number = errno;
    if (code == OTF2_WARNING || code == OTF2_DEPRECATED)
        return code;
    if (first_error.code == OTF2_SUCCESS) {
        bool from_system =
            (code >= OTF2_ERROR_E2BIG && code <= OTF2_ERROR_EXDEV) || is_failed_write(function);
        first_error = (otf2_error){.code = code, .error_number = from_system ? error_number : 0};
        if (format)
            (void)vsnprintf(first_error.text, sizeof first_error.text, format, arguments);
    }
    return hiding_failed_writes && is_failed_write(function) ? OTF2_SUCCESS : code;
}

void otf2_errors_catch(void)
{
    first_error.code = OTF2_SUCCESS;
    pthread_mutex_lock(&handler_lock);
    if (catchers++ == 0)
        earlier_handler = OTF2_Error_RegisterCallback(on_error, NULL);
    pthread_mutex_unlock(&handler_lock);
}

void otf2_errors_release(void)
{
    pthread_mutex_lock(&handler_lock);
    if (--catchers == 0)
        OTF2_Error_RegisterCallback(earlier_handler, NULL);
    pthread_mutex_unlock(&handler_lock);
}

void otf2_errors_hide_failed_writes(bool hide)
{
    hiding_failed_writes = hide;
}

bool otf2_error_pending(void)
{
    return first_error.code != OTF2_SUCCESS;
}

otf2_error otf2_take_error(OTF2_ErrorCode code)
{
    otf2_error error = otf2_error_pending() ? first_error : (otf2_error){.code = code};
    first_error.code = OTF2_SUCCESS;
    if (error.text[0] == '\0')
        (void)snprintf(error.text, sizeof error.text, "%s", OTF2_Error_GetDescription(error.code));
    return error;
}
