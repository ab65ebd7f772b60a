/* Deleting an archive, and nothing else. */
#include "coll/mailbox.h"
#include "format/anchor.h"
#include "format/layout.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tarc/archive.h>
#include <unistd.h>

#define HEXADECIMAL_DIGITS "0123456789abcdef"

static tarc_status check_is_no_link(const char *path, struct stat *facts)
{
    if (lstat(path, facts) != 0)
        return fail_system("remove", path);
    if (S_ISLNK(facts->st_mode))
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                              "'%s' is a symbolic link, so it was not removed", path);
    return TARC_OK;
}

static tarc_status check_is_archive(const char *path)
{
    struct stat facts;
    TRY(check_is_no_link(path, &facts));
    anchor head;
    tarc_status status = anchor_read(&head, path, ANCHOR_NAME);
    anchor_free(&head);
    if (status == TARC_ERROR_NOT_FOUND || status == TARC_ERROR_NOT_ARCHIVE ||
        !S_ISDIR(facts.st_mode))
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                              "'%s' is not a tarc archive, so it was not removed", path);
    return status == TARC_ERROR_DAMAGED ? TARC_OK : status;
}

/* Whether it is `prefix`, followed by nothing but `alphabet`. */
static bool name_matches(const char *name, const char *prefix, const char *alphabet)
{
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 && !name[length + strspn(name + length, alphabet)];
}

static bool belongs_in_archive(const char *name)
{
    return strcmp(name, ANCHOR_NAME) == 0 || strcmp(name, INDEX_NAME) == 0 ||
           strcmp(name, PARTS_NAME) == 0 ||
           name_matches(name, TEMPORARY_PREFIX, HEXADECIMAL_DIGITS);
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

static tarc_status remove_entry(const char *directory, const char *name)
{
    file_path path;
    TRY(path_format(&path, "%s/%s", directory, name));
    return remove(path.text) == 0 || errno == ENOENT ? TARC_OK : fail_system("remove", path.text);
}

static tarc_status remove_directory(const char *path)
{
    return rmdir(path) == 0 ? TARC_OK : fail_system("remove", path);
}

/* A file that was being written, or the directory where ranks waited for each other in vain. */
static tarc_status remove_temporary(const char *directory, const char *name)
{
    file_path path;
    TRY(path_format(&path, "%s/%s", directory, name));
    mailbox_remove_tree(path.text);
    return remove_entry(directory, name);
}

static tarc_status remove_matching(const char *directory, const char *prefix, const char *alphabet,
                                   tarc_status (*remove_one)(const char *, const char *))
{
    bytes names = {0};
    tarc_status status = directory_list(directory, &names);
    for (const char *name = NULL; status == TARC_OK && (name = next_name(&names, name));)
        if (name_matches(name, prefix, alphabet))
            status = remove_one(directory, name);
    bytes_free(&names);
    return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
}

static tarc_status remove_parts(const char *archive)
{
    part_places parts = {0};
    tarc_status status = layout_list_parts(archive, &parts);
    for (size_t i = 0; status == TARC_OK && i < parts.count; i++)
        status = layout_remove_part(&parts.at[i]);
    free(parts.at);
    file_path shards;
    TRY(status);
    TRY(path_format(&shards, "%s/" PARTS_NAME, archive));
    TRY(remove_matching(shards.text, "", "0123456789", remove_entry));
    return remove_entry(archive, PARTS_NAME);
}

/* The anchor goes last, so that a removal that was cut off can be done again. */
tarc_status tarc_remove(const char *path)
{
    file_path named, archive;
    struct stat facts;
    TRY(path_absolute(&named, path));
    TRY(check_is_no_link(named.text, &facts));
    TRY(layout_archive_path(&archive, path));
    TRY(check_is_archive(archive.text));
    TRY(layout_refuse_links(archive.text));
    TRY(check_holds_only(archive.text, belongs_in_archive));
    bool is_hidden = strcmp(named.text, archive.text) != 0;
    if (is_hidden)
        TRY(check_holds_only(named.text, is_hidden_archive));
    TRY(remove_entry(archive.text, INDEX_NAME));
    TRY(remove_parts(archive.text));
    TRY(remove_matching(archive.text, TEMPORARY_PREFIX, HEXADECIMAL_DIGITS, remove_temporary));
    TRY(remove_entry(archive.text, ANCHOR_NAME));
    TRY(remove_directory(archive.text));
    return is_hidden ? remove_directory(named.text) : TARC_OK;
}
