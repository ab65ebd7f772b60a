#include "anchor.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static tarc_status open_if_archive(const file_path *path, tarc_reader **archive)
{
    tarc_status status = tarc_reader_open(path->text, archive);
    return status == TARC_ERROR_NOT_FOUND || status == TARC_ERROR_NOT_ARCHIVE ? TARC_OK : status;
}

static tarc_status try_each_meaning(const char *anchor, int stem_length, file_path *path,
                                    tarc_reader **archive)
{
    const char *name = basename(anchor);
    if (strcasecmp(name, "traces.otf2") == 0) {
        int length = (int)(name - anchor);
        TRY(path_format(path, "%.*s", length > 1 ? length - 1 : 1, length > 0 ? anchor : "."));
        TRY(open_if_archive(path, archive));
    }
    /* The first is where the drop-in puts what was to have this anchor. The second is what a tool
     * makes of an archive's path by adding the ending. */
    static const char *const endings[] = {".tarc", ""};
    for (size_t i = 0; i < sizeof endings / sizeof *endings && !*archive; i++) {
        TRY(path_format(path, "%.*s%s", stem_length, anchor, endings[i]));
        TRY(open_if_archive(path, archive));
    }
    return TARC_OK;
}

bool anchor_has_contents(const char *anchor)
{
    struct stat file;
    return stat(anchor, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0;
}

tarc_status anchor_open(const char *anchor, file_path *path, tarc_reader **archive)
{
    *archive = NULL;
    const char *ending = strrchr(anchor, '.');
    bool is_named_so = ending && strcasecmp(ending, ".otf2") == 0;
    if (is_named_so && anchor_has_contents(anchor))
        return TARC_ERROR_NOT_FOUND;
    TRY(try_each_meaning(anchor, (int)(is_named_so ? (size_t)(ending - anchor) : strlen(anchor)),
                         path, archive));
    return *archive ? TARC_OK : TARC_ERROR_NOT_FOUND;
}
