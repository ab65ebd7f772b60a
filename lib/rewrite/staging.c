#include "rewrite/staging.h"

#include "support/stale.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { WALK_DESCRIPTORS = 4 };

tarc_status staging_open(staging *stage, const char *output)
{
    stage->keep = false;
    const char *name = basename(output);
    /* A long name is cut, to leave room for the suffix. */
    TRY(path_format(&stage->directory, "%.*s%.200s.partial-XXXXXX", (int)(name - output), output,
                    name));
    TRY(directory_make_parents(stage->directory.text));
    return mkdtemp(stage->directory.text) ? TARC_OK : fail_system("create", output);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

void staging_close(staging *stage)
{
    if (!stage->keep)
        (void)nftw(stage->directory.text, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}

tarc_status staging_keep(staging *stage, tarc_status status)
{
    stage->keep = true;
    return tarc_set_error(status, 0, "%s; the result is in %s", tarc_error_message(),
                          stage->directory.text);
}

tarc_status move_path(const char *from, const char *to)
{
    return UNTIL_FRESH(to, rename(from, to)) == 0 ? TARC_OK : fail_system("create", to);
}

bool path_exists(const char *path)
{
    struct stat about;
    return lstat(path, &about) == 0;
}

tarc_status refuse_existing(const char *path)
{
    return tarc_set_error(TARC_ERROR_EXISTS, EEXIST, "cannot create %s", path);
}

static bool lies_within(const char *inner, const char *outer)
{
    char real_inner[PATH_MAX];
    char real_outer[PATH_MAX];
    if (!realpath(inner, real_inner) || !realpath(outer, real_outer))
        return false;
    size_t length = strlen(real_outer);
    return strncmp(real_inner, real_outer, length) == 0 &&
           (real_inner[length] == '/' || real_inner[length] == '\0');
}

tarc_status check_input_is_outside(const char *output, const char *input)
{
    if (!lies_within(input, output))
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_EXISTS, 0, "will not replace %s: it is or holds an input",
                          output);
}

tarc_status check_output_is_outside(const char *output, const char *input)
{
    file_path above; /* the nearest directory that exists: the rest would be made in it */
    TRY(path_absolute(&above, output));
    do
        *strrchr(above.text, '/') = '\0';
    while (*above.text && !path_exists(above.text));
    if (!lies_within(above.text, input))
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                          "will not write %s: it is inside the input, %s; name a place outside it",
                          output, input);
}

tarc_status check_tarc_output(const char *output, bool force)
{
    struct stat about;
    directory_refresh(output);
    if (UNTIL_FRESH(output, lstat(output, &about)) != 0)
        return fail_unless_absent(output);
    if (!force)
        return refuse_existing(output);
    if (S_ISLNK(about.st_mode))
        return tarc_set_error(TARC_ERROR_EXISTS, 0, "will not replace %s: it is a link", output);
    tarc_reader *old = NULL;
    tarc_status status = tarc_reader_open(output, &old);
    tarc_reader_close(old);
    /* A ZIP file that cannot be read may be anyone's. */
    if (status == TARC_ERROR_NOT_ARCHIVE || status == TARC_ERROR_NOT_FOUND ||
        (status != TARC_OK && !S_ISDIR(about.st_mode)))
        return tarc_set_error(TARC_ERROR_EXISTS, 0, "will not replace %s: it is no tarc archive",
                              output);
    return tarc_check_unused(output);
}

tarc_status publish_tarc(staging *stage, const char *built, const char *output, bool force)
{
    tarc_status status = check_tarc_output(output, force); /* again, as time has passed */
    if (status == TARC_OK && path_exists(output))
        status = force ? tarc_remove(output) : refuse_existing(output);
    if (status == TARC_OK)
        status = move_path(built, output);
    return status == TARC_OK ? TARC_OK : staging_keep(stage, status);
}
