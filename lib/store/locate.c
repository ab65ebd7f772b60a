/* From a path to the archive that it names. */
#include "store/follow.h"
#include "store/packed.h"
#include "store/shared.h"
#include "support/stale.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A directory must leave room for the longest name below it, so that making a path cannot fail. */
static tarc_status keep_directory(char **kept, const char *given)
{
    file_path path, longest;
    TRY(path_absolute(&path, given));
    TRY(path_format(&longest, "%s%*s", path.text, LONGEST_NAME, ""));
    return (*kept = strdup(path.text)) ? TARC_OK : fail_memory();
}

bool stage_is_in_memory(const char *stage)
{
    return strcasecmp(stage, "memory") == 0;
}

tarc_status store_locate(store *archive, const char *path, const char *stage)
{
    *archive = (store){0};
    TRY(keep_directory(&archive->path, path));
    NEED(archive->maps = piece_maps_new());
    bool is_outside = stage && *stage && !stage_is_in_memory(stage);
    return is_outside ? keep_directory(&archive->stages, stage) : TARC_OK;
}

tarc_status store_find(store *archive, const char *path, const char *stage)
{
    file_path hidden;
    struct stat facts;
    TRY(store_locate(archive, path, stage));
    directory_refresh(archive->path);
    if (UNTIL_FRESH(archive->path, stat(archive->path, &facts)) != 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? tarc_set_error(TARC_ERROR_NOT_FOUND, errno, "cannot open '%s'", path)
                   : fail_system("open", path);
    if (S_ISREG(facts.st_mode))
        return packed_load(archive);
    if (!S_ISDIR(facts.st_mode))
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                              "'%s' is not a tarc archive: it is neither a directory nor a regular "
                              "file",
                              path);
    TRY(path_format(&hidden, "%s/" TARC_HIDDEN_ARCHIVE "/" ANCHOR_NAME, archive->path));
    if (access(STREAM_NAME(WHOLE_ARCHIVE(archive), ANCHOR_STREAM), F_OK) == 0 ||
        access(hidden.text, F_OK) != 0)
        return TARC_OK;
    *strrchr(hidden.text, '/') = '\0';
    store_free(archive);
    return store_locate(archive, hidden.text, stage);
}

void store_free(store *archive)
{
    trail_free(archive->trail);
    packed_free(archive->packed);
    free(archive->path);
    free(archive->stages);
    piece_maps_free(archive->maps);
}
