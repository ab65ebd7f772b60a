#include "support/status.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static tarc_status status_of_errno(int error_number)
{
    switch (error_number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return TARC_ERROR_NO_SPACE;
    case ENOMEM:
        return TARC_ERROR_MEMORY;
    case EEXIST:
        return TARC_ERROR_EXISTS;
    case ENOENT:
        return TARC_ERROR_NOT_FOUND;
    default:
        return TARC_ERROR_IO;
    }
}

tarc_status fail_system(const char *action, const char *path)
{
    return tarc_set_error(status_of_errno(errno), errno, "cannot %s '%s'", action, path);
}

tarc_status fail_unless_absent(const char *path)
{
    bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
    return is_absent ? TARC_OK : fail_system("examine", path);
}

void give_result(void *wanted, size_t wanted_size, const void *result, size_t size)
{
    if (wanted)
        memcpy(memset(wanted, 0, wanted_size), result, wanted_size < size ? wanted_size : size);
}

tarc_status take_options(void *options, size_t size, const void *given, size_t given_size)
{
    give_result(options, size, given ? given : "", given ? given_size : 0);
    for (size_t i = size; given && i < given_size; i++)
        if (((const uint8_t *)given)[i] != 0)
            return tarc_set_error(TARC_ERROR_VERSION, 0,
                                  "the program sets an option that tarc %s does not have",
                                  tarc_version());
    return TARC_OK;
}

saved_failure save_failure(tarc_status status)
{
    saved_failure saved = {.status = status, .error_number = tarc_error_errno()};
    const char *message = tarc_error_message();
    const char *cause = saved.error_number ? strrchr(message, ':') : NULL;
    (void)snprintf(saved.message, sizeof saved.message, "%.*s",
                   (int)(cause ? (size_t)(cause - message) : strlen(message)), message);
    return saved;
}

tarc_status restore_failure(const saved_failure *saved)
{
    if (saved->status == TARC_OK)
        return TARC_OK;
    return tarc_set_error(saved->status, saved->error_number, "%s", saved->message);
}
