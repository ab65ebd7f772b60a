/* Deleting an archive, and nothing else. */
#include "store/layout.h"
#include "store/packed.h"
#include "support/run_notes.h"
#include "support/stale.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Readers follow a link that stands for one of the archive's directories, but deleting through it
 * would delete what is outside the archive. */
static tarc_status check_is_no_link(const char *path, struct stat *facts)
{
    if (UNTIL_FRESH(path, lstat(path, facts)) != 0)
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

typedef struct {
    size_t prefix; /* the length of the archive's path */
    bytes names;   /* what follows that in each path, in the order of removal */
} doomed_files;

static tarc_status note_unless_link(void *context, const layout_entry *entry)
{
    doomed_files *doomed = context;
    struct stat facts;
    tarc_status status =
        entry->kind < ENTRY_EVENTS ? check_is_no_link(entry->path, &facts) : TARC_OK;
    const char *name = entry->path + doomed->prefix;
    bytes_append(&doomed->names, name, strlen(name) + 1);
    return status == TARC_OK || status == TARC_ERROR_NOT_FOUND ? bytes_status(&doomed->names)
                                                               : status;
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
           strcmp(name, NAMES_NAME) == 0 || strcmp(name, PARTS_NAME) == 0 || is_temporary(name);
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
    bool is_gone = UNTIL_FRESH(path, remove(path)) == 0 || errno == ENOENT;
    return is_gone ? TARC_OK : fail_system("remove", path);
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

/* All is listed first, so that a read that fails costs nothing. The anchor goes last, so that a
 * removal that was cut off can be done again. */
static tarc_status remove_found(const store *archive, const char *named, doomed_files *doomed)
{
    const part_place *whole = WHOLE_ARCHIVE(archive);
    TRY(check_is_archive(archive));
    doomed->prefix = strlen(archive->path);
    TRY(layout_walk(whole, ENTRY_PARTS, ENTRY_EVENTS, note_unless_link, doomed));
    TRY(check_holds_only(archive->path, belongs_in_archive));
    bool is_hidden = strcmp(named, archive->path) != 0;
    if (is_hidden)
        TRY(check_holds_only(named, is_hidden_archive));
    TRY(remove_temporaries(archive->path));
    TRY(remove_if_there(STREAM_NAME(whole, INDEX_STREAM)));
    TRY(remove_if_there(STREAM_NAME(whole, NAMES_STREAM)));
    for (const char *name = NULL; (name = next_name(&doomed->names, name));) {
        file_path path;
        TRY(path_format(&path, "%s%s", archive->path, name));
        TRY(remove_if_there(path.text));
    }
    TRY(remove_if_there(STREAM_NAME(whole, ANCHOR_STREAM)));
    if (rmdir(archive->path) != 0)
        return fail_system("remove", archive->path);
    return !is_hidden || rmdir(named) == 0 ? TARC_OK : fail_system("remove", named);
}

static tarc_status remove_packed(const store *archive)
{
    anchor head;
    tarc_status status = store_read_anchor(archive, ANCHOR_STREAM, &head);
    anchor_free(&head);
    TRY(status == TARC_ERROR_DAMAGED ? TARC_OK : status);
    if (packed_holds_more(archive))
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                              "'%s' also holds other files, so it was not removed", archive->path);
    return remove_if_there(archive->path);
}

tarc_status tarc_remove(const char *path)
{
    file_path named;
    struct stat facts;
    TRY(path_absolute(&named, path));
    directory_refresh(named.text);
    TRY(check_is_no_link(named.text, &facts));
    store archive;
    doomed_files doomed = {0};
    tarc_status status = store_find(&archive, path, NULL);
    if (status == TARC_OK && archive.packed)
        status = remove_packed(&archive);
    else if (status == TARC_ERROR_NOT_ARCHIVE)
        status = tarc_set_error(status, 0, "'%s' is not a tarc archive, so it was not removed",
                                named.text);
    else if (status == TARC_OK)
        status = remove_found(&archive, named.text, &doomed);
    bytes_free(&doomed.names);
    store_free(&archive);
    return status;
}

/* Where the file system has no locks, nobody holds one. */
static tarc_status check_seat(const store *archive, const char *seats, const char *name)
{
    input_file seat;
    TRY(path_format(&seat.name, "%s/%s", seats, name));
    TRY(input_open(&seat));
    struct flock lock = {.l_type = F_RDLCK};
    bool is_held = fcntl(seat.descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    input_close(&seat, TARC_OK);
    return is_held ? tarc_set_error(TARC_ERROR_EXISTS, 0,
                                    "will not replace '%s': the `tarc run` that writes it is still "
                                    "running",
                                    archive->path)
                   : TARC_OK;
}

/* What is not there, or no longer, has no lock. */
static tarc_status unless_absent(tarc_status status)
{
    return is_damage(status) ? TARC_OK : status;
}

static tarc_status check_seats(const store *archive, const char *run)
{
    file_path seats;
    bytes names = {0};
    TRY(path_format(&seats, "%s/%s/" RUN_SEATS, archive->path, run));
    tarc_status status = directory_list(seats.text, &names);
    for (const char *name = NULL; status == TARC_OK && (name = next_name(&names, name));)
        status = unless_absent(check_seat(archive, seats.text, name));
    bytes_free(&names);
    return unless_absent(status);
}

tarc_status store_check_unattended(const store *archive)
{
    bytes names = {0};
    tarc_status status = directory_list(archive->path, &names);
    for (const char *name = NULL; status == TARC_OK && (name = next_name(&names, name));)
        if (is_temporary(name))
            status = check_seats(archive, name);
    bytes_free(&names);
    return unless_absent(status);
}
