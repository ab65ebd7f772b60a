/* Deleting an archive, and nothing else. */
#include "store/layout.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Readers follow a link that stands for one of the archive's directories, but deleting through it
 * would delete what is outside the archive. */
static tarc_status check_is_no_link(const char *path, struct stat *facts)
{
    if (lstat(path, facts) != 0)
        return fail_system("remove", path);
    if (S_ISLNK(facts->st_mode))
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                              "'%s' is a symbolic link, so the archive was not removed", path);
    return TARC_OK;
}

static tarc_status check_is_archive(const store *archive)
{
    struct stat facts;
    TRY(check_is_no_link(archive->path, &facts));
    anchor head;
    tarc_status status = store_read_anchor(archive, ANCHOR_STREAM, &head);
    anchor_free(&head);
    if (status == TARC_ERROR_NOT_FOUND || status == TARC_ERROR_NOT_ARCHIVE ||
        !S_ISDIR(facts.st_mode))
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                              "'%s' is not a tarc archive, so it was not removed", archive->path);
    return status == TARC_ERROR_DAMAGED ? TARC_OK : status;
}

static tarc_status refuse_link(void *context, const layout_entry *entry)
{
    (void)context;
    struct stat facts;
    tarc_status status =
        entry->kind < ENTRY_EVENTS ? check_is_no_link(entry->path, &facts) : TARC_OK;
    return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
}

/* A file that was being written, or the directory where ranks waited for each other in vain. */
static bool is_temporary(const char *name)
{
    size_t length = strlen(TEMPORARY_PREFIX);
    return strncmp(name, TEMPORARY_PREFIX, length) == 0 &&
           !name[length + strspn(name + length, "0123456789abcdef")];
}

static bool belongs_in_archive(const char *name)
{
    return strcmp(name, ANCHOR_NAME) == 0 || strcmp(name, INDEX_NAME) == 0 ||
           strcmp(name, PARTS_NAME) == 0 || is_temporary(name);
}

static bool is_hidden_archive(const char *name)
{
    return strcmp(name, TARC_HIDDEN_ARCHIVE) == 0;
}

/* A user's file would keep the directory, and the trace would be gone without freeing its name. */
static tarc_status check_holds_only(const char *directory, bool (*belongs)(const char *))
{
    bytes names = {0};
    tarc_status status = directory_list(directory, &names);
    for (const char *name = NULL; status == TARC_OK && (name = next_name(&names, name));)
        if (!belongs(name))
            status = tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                                    "'%s' also holds '%s', so it was not removed", directory, name);
    bytes_free(&names);
    return status;
}

static tarc_status remove_if_there(const char *path)
{
    return remove(path) == 0 || errno == ENOENT ? TARC_OK : fail_system("remove", path);
}

static tarc_status remove_entry(void *context, const layout_entry *entry)
{
    (void)context;
    return remove_if_there(entry->path);
}

tarc_status store_remove_part(const part_place *part)
{
    return layout_walk(part, ENTRY_PART, ENTRY_EVENTS, remove_entry, NULL);
}

static tarc_status remove_temporaries(const char *directory)
{
    bytes names = {0};
    file_path path;
    tarc_status status = directory_list(directory, &names);
    for (const char *name = NULL; status == TARC_OK && (name = next_name(&names, name));)
        if (is_temporary(name) &&
            (status = path_format(&path, "%s/%s", directory, name)) == TARC_OK) {
            directory_remove_tree(path.text);
            status = remove_if_there(path.text);
        }
    bytes_free(&names);
    return status;
}

/* The anchor goes last, so that a removal that was cut off can be done again. */
static tarc_status remove_found(const store *archive, const char *named)
{
    const part_place *whole = WHOLE_ARCHIVE(archive);
    TRY(check_is_archive(archive));
    TRY(layout_walk(whole, ENTRY_PARTS, ENTRY_STREAM_SHARD, refuse_link, NULL));
    TRY(check_holds_only(archive->path, belongs_in_archive));
    bool is_hidden = strcmp(named, archive->path) != 0;
    if (is_hidden)
        TRY(check_holds_only(named, is_hidden_archive));
    TRY(remove_if_there(STREAM_NAME(whole, INDEX_STREAM)));
    TRY(layout_walk(whole, ENTRY_PARTS, ENTRY_EVENTS, remove_entry, NULL));
    TRY(remove_temporaries(archive->path));
    TRY(remove_if_there(STREAM_NAME(whole, ANCHOR_STREAM)));
    if (rmdir(archive->path) != 0)
        return fail_system("remove", archive->path);
    return !is_hidden || rmdir(named) == 0 ? TARC_OK : fail_system("remove", named);
}

tarc_status tarc_remove(const char *path)
{
    file_path named;
    struct stat facts;
    TRY(path_absolute(&named, path));
    TRY(check_is_no_link(named.text, &facts));
    store archive;
    tarc_status status = store_find(&archive, path, NULL);
    if (status == TARC_OK || status == TARC_ERROR_NOT_ARCHIVE) /* which is refused there */
        status = remove_found(&archive, named.text);
    store_free(&archive);
    return status;
}
