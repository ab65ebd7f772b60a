#include "otf2/convert/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

tarc_status for_each_file(const char *directory,
                          tarc_status (*visit)(void *context, const otf2_file *file), void *context)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return errno == ENOENT ? TARC_OK : fail_system("list", directory);
    tarc_status status = TARC_OK;
    for (struct dirent *entry; status == TARC_OK && (errno = 0, entry = readdir(listing));) {
        file_path path;
        char *name = entry->d_name, *ending;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        errno = 0;
        uint64_t location = strtoull(name, &ending, 10);
        bool numbered = isdigit((unsigned char)name[0]) && errno == 0;
        status = path_format(&path, "%s/%s", directory, name);
        if (status == TARC_OK)
            status =
                visit(context, &(otf2_file){path.text, name, location, numbered ? ending : ""});
    }
    if (status == TARC_OK && errno != 0)
        status = fail_system("list", directory);
    closedir(listing);
    return status;
}

/* An anchor starts with a chunk mark, a byte order and "OTF2". */
static tarc_status check_anchor(const char *path)
{
    struct stat about;
    char head[7] = {0};
    if (stat(path, &about) != 0)
        return fail_system("open", path);
    if (S_ISREG(about.st_mode)) {
        FILE *file = fopen(path, "rbe");
        if (!file)
            return fail_system("open", path);
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        tarc_status status = ferror(file) ? fail_system("read", path) : TARC_OK;
        (void)fclose(file);
        TRY(status);
    }
    if (strcmp(head + 2, "OTF2") != 0)
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0, "%s is no OTF2 anchor file", path);
    return TARC_OK;
}

static tarc_status take_only_anchor(void *context, const otf2_file *file)
{
    file_path *anchor = context;
    if (file->name[0] == '.' || !has_ending(file->name, OTF2_ANCHOR_ENDING))
        return TARC_OK;
    if (anchor->text[0] != '\0')
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "name one archive: there are %s and %s",
                              anchor->text, file->path);
    return path_format(anchor, "%s", file->path);
}

static tarc_status find_anchor(const char *input, file_path *anchor)
{
    struct stat about;
    bool exists = stat(input, &about) == 0;
    if (!exists)
        TRY(fail_unless_absent(input));
    if (exists && !S_ISDIR(about.st_mode))
        return path_format(anchor, "%s", input);
    anchor->text[0] = '\0';
    if (exists)
        TRY(for_each_file(input, take_only_anchor, anchor));
    if (anchor->text[0] != '\0')
        return TARC_OK;
    TRY(path_format(anchor, "%s" OTF2_ANCHOR_ENDING, input));
    if (path_exists(anchor->text))
        return TARC_OK;
    if (!exists)
        return path_format(anchor, "%s", input);
    return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                          "%s holds no OTF2 anchor file (*.otf2), which OTF2 writes at close",
                          input);
}

tarc_status otf2_find_stem(const char *input, file_path *stem)
{
    TRY(find_anchor(input, stem));
    TRY(check_anchor(stem->text));
    char *ending = strrchr(stem->text, '.');
    if (!ending || strcmp(ending, OTF2_ANCHOR_ENDING) != 0)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "libotf2 cannot open %s: its name must end in .otf2", stem->text);
    *ending = '\0';
    return TARC_OK;
}

/* A sum, so that the order of the files does not matter. One that cannot be read adds nothing. */
static uint64_t add_start_of_file(otf2_glance *glance, const char *path, uint64_t number)
{
    struct stat about;
    char start[4096];
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return 0;
    tarc_key key =
        tarc_key_derive((tarc_key){number, 0}, start, fread(start, 1, sizeof start, file));
    (void)fclose(file);
    glance->identity.low += key.low;
    glance->identity.high += key.high;
    return (uint64_t)about.st_size;
}

static tarc_status glance_at_file(void *context, const otf2_file *file)
{
    otf2_glance *glance = context;
    if (strcmp(file->ending, ".evt") == 0)
        glance->event_bytes += add_start_of_file(glance, file->path, file->location);
    return TARC_OK;
}

/* The anchor holds the trace's identifier, if its libotf2 made one. */
tarc_status otf2_take_glance(const char *stem, otf2_glance *glance)
{
    file_path anchor;
    *glance = (otf2_glance){0};
    TRY(path_format(&anchor, "%s" OTF2_ANCHOR_ENDING, stem));
    add_start_of_file(glance, anchor.text, TARC_NO_LOCATION);
    return for_each_file(stem, glance_at_file, glance);
}

static tarc_status refuse_foreign(const char *path)
{
    return tarc_set_error(TARC_ERROR_EXISTS, 0,
                          "will not replace %s: it is no part of an OTF2 archive", path);
}

static tarc_status check_location_file(void *context, const otf2_file *file)
{
    (void)context;
    const char *ending = file->ending;
    bool known = !strcmp(ending, ".evt") || !strcmp(ending, ".def") || !strcmp(ending, ".snap");
    return known ? TARC_OK : refuse_foreign(file->path);
}

/* In the order of removal, so that no anchor is ever left without its files. */
static const char *const endings[] = {OTF2_ANCHOR_ENDING, ".def", ".marker", ""};
enum { ENDING_COUNT = sizeof endings / sizeof *endings };

tarc_status check_otf2_output(const char *stem, bool force)
{
    file_path path;
    bool is_archive = false;
    for (size_t i = 0; i < ENDING_COUNT; i++) {
        struct stat about;
        TRY(path_format(&path, "%s%s", stem, endings[i]));
        if (lstat(path.text, &about) != 0) {
            TRY(fail_unless_absent(path.text));
            continue;
        }
        if (!force)
            return refuse_existing(path.text);
        tarc_status status = i == 0 ? check_anchor(path.text) : TARC_ERROR_NOT_ARCHIVE;
        TRY(status == TARC_ERROR_IO ? status : TARC_OK);
        is_archive = is_archive || status == TARC_OK;
        if (!is_archive || !(endings[i][0] ? S_ISREG(about.st_mode) : S_ISDIR(about.st_mode)))
            return refuse_foreign(path.text);
    }
    return is_archive ? for_each_file(stem, check_location_file, NULL) : TARC_OK;
}

static tarc_status move_ending(const char *from_stem, const char *to_stem, const char *ending)
{
    file_path from, to;
    TRY(path_format(&from, "%s%s", from_stem, ending));
    TRY(path_format(&to, "%s%s", to_stem, ending));
    return move_path(from.text, to.text);
}

static tarc_status unless_missing(tarc_status status)
{
    return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
}

/* Into the staging directory, to be deleted with that. Moving reads nothing, so no read that fails
 * can leave half an archive. */
static tarc_status move_aside(const char *stem, const char *aside)
{
    for (size_t i = 0; i < ENDING_COUNT; i++)
        TRY(unless_missing(move_ending(stem, aside, endings[i])));
    tarc_status status = TARC_OK;
    for (unsigned i = 0; status == TARC_OK; i++) {
        char ending[32];
        (void)snprintf(ending, sizeof ending, ".%u.thumb", i);
        status = move_ending(stem, aside, ending);
    }
    return unless_missing(status);
}

static tarc_status replace_archive(const char *built, const char *stem, bool force)
{
    file_path aside, anchor;
    TRY(check_otf2_output(stem, force)); /* again, as time has passed */
    TRY(path_format(&aside, "%s-replaced", built));
    TRY(path_format(&anchor, "%s" OTF2_ANCHOR_ENDING, stem));
    if (access(anchor.text, F_OK) == 0)
        TRY(move_aside(stem, aside.text));
    else if (errno != ENOENT)
        return fail_system("examine", anchor.text);
    for (size_t i = ENDING_COUNT - 1; i > 0; i--)
        TRY(unless_missing(move_ending(built, stem, endings[i])));
    return move_ending(built, stem, OTF2_ANCHOR_ENDING);
}

tarc_status publish_otf2(staging *stage, const char *built, const char *stem, bool force)
{
    tarc_status status = replace_archive(built, stem, force);
    return status == TARC_OK ? TARC_OK : staging_keep(stage, status);
}
