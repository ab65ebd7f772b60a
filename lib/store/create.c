/* Creating an archive or joining one that is there, and making a part in it. */
#include "base/host.h"
#include "store/layout.h"
#include "support/map.h"
#include "support/stale.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAME_LAUNCH_NANOSECONDS (60 * NANOSECONDS_PER_SECOND)
#define CREATED_BY ". It was created by process %" PRIu64 " on %s"
#define MAKE_WAY ": remove it, or choose another path"
#define NOT_SHARED "find the archive (is its file system shared?)"

static bool directory_exists(const char *path)
{
    directory_refresh(path);
    return access(path, F_OK) == 0;
}

/* If another host has moved the old archive away, the name may still lead there, and nothing is
 * stale about it. A list of the directory above, which may be long, tells the client what has taken
 * its place. Returns true if nothing has. */
static bool has_moved_away(const char *path)
{
    file_path parent;
    bytes names = {0};
    const char *own = strrchr(path, '/') + 1, *name = NULL;
    bool is_listed = path_format(&parent, "%.*s", (int)(own - path), path) != TARC_OK ||
                     directory_list(parent.text, &names) != TARC_OK;
    while (!is_listed && (name = next_name(&names, name)))
        is_listed = strcmp(name, own) == 0;
    bytes_free(&names);
    return !is_listed && *own && strcmp(own, ".") != 0 && strcmp(own, "..") != 0;
}

static tarc_status fail_exists(const store *archive, const tarc_options *options)
{
    anchor head;
    bool is_archive = store_read_anchor(archive, ANCHOR_STREAM, &head) == TARC_OK;
    bool is_old = is_archive &&
                  clock_realtime() - head.statement.created >= SAME_LAUNCH_NANOSECONDS &&
                  access(STREAM_NAME(WHOLE_ARCHIVE(archive), INDEX_STREAM), F_OK) == 0;
    failure fault = {0};
    failure_keep(&fault, tarc_set_error(TARC_ERROR_EXISTS, EEXIST, "cannot create the archive '%s'",
                                        archive->path));
    if (is_archive)
        failure_add(&fault, CREATED_BY MAKE_WAY, head.statement.pid, head.host);
    else
        failure_add(&fault, ". Name a new path, which becomes a directory");
    if (is_archive && !is_old && !(options->collective && options->size > 1))
        failure_add(&fault,
                    ". If that process is part of this launch, several believe that they are "
                    "rank 0: open the archive together, or have each join it");
    anchor_free(&head);
    return failure_raise(&fault);
}

static tarc_status fill_and_rename(const char *temporary, const char *path, const anchor *head)
{
    file_path file;
    TRY(path_format(&file, "%s/" ANCHOR_NAME, temporary));
    TRY(file_create(file.text, &head->stored, false));
    if (UNTIL_FRESH(path, rename(temporary, path)) == 0)
        return TARC_OK;
    if (errno == ENOTEMPTY || errno == ENOTDIR)
        errno = EEXIST;
    tarc_status status = fail_system("create the archive", path);
    unlink(file.text);
    return status;
}

/* The directory appears with its anchor in it, by a rename, which of several racing processes only
 * one can win: it does not replace a directory that holds anything. */
static tarc_status create(const char *path, const tarc_options *options, uint64_t flags,
                          anchor *head)
{
    file_path temporary;
    TRY(anchor_make(head, options->creator, options->job, flags));
    TRY(path_temporary(&temporary, path));
    int made = UNTIL_FRESH(path, mkdir(temporary.text, 0777));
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

static tarc_status join(const store *archive, const char *job, anchor *head)
{
    const char *path = archive->path;
    tarc_status status = store_read_anchor(archive, ANCHOR_STREAM, head);
    if (status == TARC_ERROR_NOT_FOUND || status == TARC_ERROR_NOT_ARCHIVE ||
        (status == TARC_ERROR_IO && tarc_error_errno() == ENOTDIR))
        return tarc_set_error(TARC_ERROR_EXISTS, EEXIST,
                              "cannot join '%s', which is not a tarc archive", path);
    TRY(status);
    /* The version tells a reader what the parts may hold. */
    if (head->version != TARC_FORMAT_VERSION)
        return tarc_set_error(TARC_ERROR_EXISTS, EEXIST,
                              "cannot join '%s', which has format version %u, where this tarc "
                              "writes %d" MAKE_WAY,
                              path, head->version, TARC_FORMAT_VERSION);
    if (strcmp(head->job, job) == 0 && !(head->statement.flags & ARCHIVE_FINAL))
        return TARC_OK;
    failure fault = {0};
    failure_keep(&fault, tarc_set_error(TARC_ERROR_EXISTS, EEXIST, "cannot join '%s'", path));
    failure_add(&fault, CREATED_BY " for another job ('%s', not '%s')" MAKE_WAY,
                head->statement.pid, head->host, head->job, job);
    return failure_raise(&fault);
}

static tarc_status create_or_join(const store *archive, const tarc_options *options, uint64_t flags,
                                  anchor *head, bool *created)
{
    directory_refresh(archive->path);
    struct stat facts;
    if (options->join && access(STREAM_NAME(WHOLE_ARCHIVE(archive), ANCHOR_STREAM), F_OK) == 0)
        return join(archive, options->job, head);
    if (!options->join && lstat(archive->path, &facts) == 0)
        return fail_exists(archive, options);
    tarc_status status = create(archive->path, options, flags, head);
    *created = status == TARC_OK;
    if (status != TARC_ERROR_EXISTS)
        return status;
    anchor_free(head);
    return directory_exists(archive->path) && options->join ? join(archive, options->job, head)
                                                            : fail_exists(archive, options);
}

tarc_status store_create(const store *archive, const tarc_options *options, uint64_t flags,
                         anchor *head, bool *created)
{
    *head = (anchor){0};
    *created = false;
    tarc_status status = create_or_join(archive, options, flags, head, created);
    if (status != TARC_ERROR_EXISTS || !options->join)
        return status;
    unsigned waited = 0;
    for (bool lingers = true; lingers && status == TARC_ERROR_EXISTS;) {
        anchor_free(head);
        lingers = has_moved_away(archive->path) && look_again(archive->path, &waited);
        status = create_or_join(archive, options, flags, head, created);
    }
    return status;
}

static tarc_status check_identity(const store *archive, tarc_key uuid)
{
    anchor head;
    tarc_status status = store_read_anchor(archive, ANCHOR_STREAM, &head);
    if (status == TARC_ERROR_NOT_FOUND)
        status = tarc_set_error(status, ENOENT, "cannot " NOT_SHARED " '%s'", archive->path);
    else if (status == TARC_OK && !same_key(head.statement.uuid, uuid))
        status = tarc_set_error(TARC_ERROR_EXISTS, 0,
                                "on this host '%s' is another archive: is its file system shared?",
                                archive->path);
    anchor_free(&head);
    return status;
}

tarc_status store_await(const store *archive, tarc_key uuid)
{
    directory_refresh(archive->path);
    for (unsigned waited = 0;;) {
        tarc_status status = check_identity(archive, uuid);
        if ((status != TARC_ERROR_NOT_FOUND && status != TARC_ERROR_EXISTS) ||
            !look_again(archive->path, &waited))
            return status;
        if (status == TARC_ERROR_EXISTS)
            has_moved_away(archive->path);
    }
}

tarc_status store_create_unsealed(const store *archive)
{
    return directory_make(archive->path);
}

tarc_status store_seal(const store *archive, const anchor *head)
{
    return file_create(STREAM_NAME(WHOLE_ARCHIVE(archive), ANCHOR_STREAM), &head->stored, false);
}

tarc_status store_create_part(const store *archive, uint64_t number, tarc_key id, part_place *part)
{
    file_path path;
    *part = (part_place){.archive = archive, .shard = number / SHARD_ENTRIES, .id = id};
    tarc_status status = directory_make(store_name(&path, part, WHOLE_PART));
    /* A directory that another host is just making can be taken, and yet not be found. */
    for (unsigned waited = 0, round = 0;
         status == TARC_ERROR_NOT_FOUND && (round == 0 || look_again(path.text, &waited));
         round++) {
        /* Only within the archive: if this rank cannot see that, it must not make a second one. */
        if (!directory_exists(archive->path))
            return fail_system(NOT_SHARED, archive->path);
        if ((status = directory_make_parents(path.text)) == TARC_OK)
            status = directory_make(path.text);
    }
    TRY(status);
    return archive->stages ? directory_make_parents(store_name(&path, part, STAGE_STREAM))
                           : TARC_OK;
}
