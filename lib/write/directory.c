#include "write/directory.h"

#include "base/descriptor.h"
#include "base/host.h"
#include "format/layout.h"
#include "write/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAME_LAUNCH_NANOSECONDS (60 * NANOSECONDS_PER_SECOND)
#define CREATED_BY ". It was created by process %" PRIu64 " on %s"
#define MAKE_WAY ": remove it, or choose another path"

/* An NFS client may remember that the name did not exist, until it opens the directory above. */
bool directory_exists(const char *path)
{
    file_path parent;
    if (access(path, F_OK) != 0 &&
        path_format(&parent, "%.*s/", (int)(strrchr(path, '/') - path), path) == TARC_OK) {
        int descriptor = descriptor_open(parent.text, O_RDONLY | O_DIRECTORY);
        if (descriptor >= 0)
            descriptor_close(descriptor);
    }
    return access(path, F_OK) == 0;
}

/* Adds to the thread's message, behind errno's text. */
__attribute__((format(printf, 1, 2))) static tarc_status explain_existing(const char *format, ...)
{
    failure fault = {0};
    failure_keep(&fault, TARC_ERROR_EXISTS);
    size_t used = strlen(fault.message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault.message + used, sizeof fault.message - used, format, arguments);
    va_end(arguments);
    return failure_raise(&fault);
}

static tarc_status fail_exists(const char *path, directory_request request)
{
    anchor head;
    file_path index;
    bool is_archive = anchor_read(&head, path, ANCHOR_NAME) == TARC_OK;
    bool is_old =
        is_archive && clock_realtime() - head.statement.created >= SAME_LAUNCH_NANOSECONDS &&
        path_format(&index, "%s/" INDEX_NAME, path) == TARC_OK && access(index.text, F_OK) == 0;
    tarc_set_error(TARC_ERROR_EXISTS, EEXIST, "cannot create the archive '%s'", path);
    if (is_archive)
        explain_existing(CREATED_BY MAKE_WAY, head.statement.pid, head.host);
    else
        explain_existing(". Name a new path, which becomes a directory");
    if (is_archive && !is_old && !request.together)
        explain_existing(". If that process is part of this launch, several believe that they are "
                         "rank 0: open the archive together, or have each join it");
    anchor_free(&head);
    return TARC_ERROR_EXISTS;
}

static tarc_status fill_and_rename(const char *temporary, const char *path, const anchor *head)
{
    file_path file;
    TRY(path_format(&file, "%s/" ANCHOR_NAME, temporary));
    TRY(file_create(file.text, &head->stored, false));
    if (rename(temporary, path) == 0)
        return TARC_OK;
    if (errno == ENOTEMPTY || errno == ENOTDIR)
        errno = EEXIST;
    tarc_status status = fail_system("create the archive", path);
    unlink(file.text);
    return status;
}

/* The directory appears with its anchor in it, by a rename, which of several racing processes only
 * one can win: it does not replace a directory that holds anything. */
static tarc_status create(const char *path, directory_request request, anchor *head)
{
    file_path temporary;
    TRY(anchor_make(head, request.creator, request.job, request.flags));
    TRY(path_temporary(&temporary, path));
    int made = mkdir(temporary.text, 0777);
    if (made != 0 && errno == ENOENT) {
        TRY(directory_make_parents(path));
        made = mkdir(temporary.text, 0777);
    }
    if (made != 0)
        return fail_system("create the archive", path);
    tarc_status status = fill_and_rename(temporary.text, path, head);
    if (status != TARC_OK)
        rmdir(temporary.text);
    return status;
}

static tarc_status join(const char *path, const char *job, anchor *head)
{
    tarc_status status = anchor_read(head, path, ANCHOR_NAME);
    if (status == TARC_ERROR_NOT_FOUND || status == TARC_ERROR_NOT_ARCHIVE ||
        (status == TARC_ERROR_IO && tarc_error_errno() == ENOTDIR))
        return tarc_set_error(TARC_ERROR_EXISTS, EEXIST,
                              "cannot join '%s', which is not a tarc archive", path);
    TRY(status);
    if (strcmp(head->job, job) == 0 && !(head->statement.flags & ARCHIVE_FINAL))
        return TARC_OK;
    tarc_set_error(TARC_ERROR_EXISTS, EEXIST, "cannot join '%s'", path);
    return explain_existing(CREATED_BY " for another job ('%s', not '%s')" MAKE_WAY,
                            head->statement.pid, head->host, head->job, job);
}

tarc_status directory_open(const char *path, directory_request request, anchor *head, bool *created)
{
    *head = (anchor){0};
    *created = false;
    struct stat facts;
    file_path file;
    TRY(path_format(&file, "%s/" ANCHOR_NAME, path));
    if (request.join && access(file.text, F_OK) == 0)
        return join(path, request.job, head);
    if (!request.join && lstat(path, &facts) == 0)
        return fail_exists(path, request);
    tarc_status status = create(path, request, head);
    *created = status == TARC_OK;
    if (status != TARC_ERROR_EXISTS)
        return status;
    anchor_free(head);
    return directory_exists(path) && request.join ? join(path, request.job, head)
                                                  : fail_exists(path, request);
}

tarc_status tarc_create(const char *path, const char *job, const char *creator)
{
    tarc_options options = {.job = job, .creator = creator};
    file_path absolute;
    TRY(settings_complete(&options));
    TRY(path_absolute(&absolute, path));
    anchor head;
    bool created;
    tarc_status status = directory_open(
        absolute.text, (directory_request){.job = options.job, .creator = options.creator}, &head,
        &created);
    anchor_free(&head);
    return status;
}
