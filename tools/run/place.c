#include "place.h"
#include "common/text.h"
#include "support/stale.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool place_is_at(const place *held, const char *path)
{
    struct stat own, named;
    directory_refresh(path);
    return fstat(held->directory, &own) == 0 && stat(path, &named) == 0 &&
           own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

bool place_hold(place *held, const char *path)
{
    held->directory = UNTIL_FRESH(path, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (held->directory < 0)
        return false;
    /* With the dot it names the directory even to those who follow no link. */
    path_format(&held->steady, "/proc/self/fd/%d/.", held->directory);
    if (!place_is_at(held, held->steady.text)) /* there is no /proc */
        path_format(&held->steady, "%s", path);
    return true;
}

void place_release(place *held)
{
    close(held->directory);
}

bool place_is_deleted(const place *held)
{
    struct stat facts;
    return !place_is_at(held, held->steady.text) || fstat(held->directory, &facts) != 0 ||
           facts.st_nlink == 0;
}

/* Frees a path that leads elsewhere. */
static char *if_right(const place *held, char *path)
{
    if (path && place_is_at(held, path))
        return path;
    free(path);
    return NULL;
}

static char *search_beside(const place *held, const char *earlier)
{
    char *found = NULL, *above = format_text("%.*s", (int)(basename(earlier) - earlier), earlier);
    DIR *names = opendir(above);
    for (const struct dirent *entry; names && !found && (entry = readdir(names));)
        if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
            found = if_right(held, format_text("%s%s", above, entry->d_name));
    if (names)
        closedir(names);
    free(above);
    return found;
}

/* The kernel knows the new name, unless another host has done the renaming. */
char *place_find(const place *held, const char *earlier)
{
    char *found = if_right(held, realpath(held->steady.text, NULL));
    return found ? found : search_beside(held, earlier);
}

char *place_error_message(const place *held, const char *name)
{
    return substituted(tarc_error_message(), held->steady.text, name);
}
