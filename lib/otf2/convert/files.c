#include "otf2/convert/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef tarc_status entry_visitor(void *context, const char *path, const char *name);

static tarc_status for_each_entry(const char *directory, entry_visitor *visit, void *context)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return errno == ENOENT ? TARC_OK : system_failure(errno, "list", directory);
    tarc_status status = TARC_OK;
    for (struct dirent *entry; status == TARC_OK && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        status = format_path(path, "%s/%s", directory, entry->d_name);
        if (status == TARC_OK)
            status = visit(context, path, entry->d_name);
    }
    closedir(listing);
    return status;
}

/* An anchor starts with a chunk mark, a byte order and "OTF2". */
static tarc_status check_anchor(const char *path)
{
    struct stat about;
    char head[7] = {0};
    if (stat(path, &about) != 0)
        return system_failure(errno, "open", path);
    if (S_ISREG(about.st_mode)) {
        FILE *file = fopen(path, "rbe");
        if (!file)
            return system_failure(errno, "open", path);
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        (void)fclose(file);
    }
    if (strcmp(head + 2, "OTF2") != 0)
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0, "%s is no OTF2 anchor file", path);
    return TARC_OK;
}

static tarc_status take_only_anchor(void *anchor, const char *path, const char *name)
{
    if (name[0] == '.' || !has_ending(name, OTF2_ANCHOR_ENDING))
        return TARC_OK;
    if (*(char *)anchor != '\0')
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "name one archive: there are %s and %s",
                              (char *)anchor, path);
    return format_path(anchor, "%s", path);
}

static tarc_status find_anchor(const char *input, char anchor[PATH_MAX])
{
    struct stat about;
    bool exists = stat(input, &about) == 0;
    if (exists && !S_ISDIR(about.st_mode))
        return format_path(anchor, "%s", input);
    anchor[0] = '\0';
    tarc_status status = exists ? for_each_entry(input, take_only_anchor, anchor) : TARC_OK;
    if (status != TARC_OK || anchor[0] != '\0')
        return status;
    status = format_path(anchor, "%s" OTF2_ANCHOR_ENDING, input);
    if (status != TARC_OK || path_exists(anchor))
        return status;
    if (!exists)
        return format_path(anchor, "%s", input);
    return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                          "%s holds no OTF2 anchor file (*.otf2), which OTF2 writes at close",
                          input);
}

tarc_status otf2_find_stem(const char *input, char stem[PATH_MAX])
{
    tarc_status status = find_anchor(input, stem);
    if (status == TARC_OK)
        status = check_anchor(stem);
    if (status != TARC_OK)
        return status;
    char *ending = strrchr(stem, '.');
    if (!ending || strcmp(ending, OTF2_ANCHOR_ENDING) != 0)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "libotf2 cannot open %s: its name must end in .otf2", stem);
    *ending = '\0';
    return TARC_OK;
}

/* What follows the number that a location's file is named for, or "" for any other name. */
static const char *location_file_ending(const char *name, uint64_t *location)
{
    char *ending = NULL;
    errno = 0;
    *location = strtoull(name, &ending, 10);
    return isdigit((unsigned char)name[0]) && errno == 0 ? ending : "";
}

typedef struct {
    tarc_status (*visit)(void *context, uint64_t location);
    void *context;
} location_visitor;

static tarc_status visit_event_file(void *context, const char *path, const char *name)
{
    (void)path;
    const location_visitor *visitor = context;
    uint64_t location;
    bool is_events = strcmp(location_file_ending(name, &location), ".evt") == 0;
    return is_events ? visitor->visit(visitor->context, location) : TARC_OK;
}

tarc_status otf2_list_event_files(const char *stem,
                                  tarc_status (*visit)(void *context, uint64_t location),
                                  void *context)
{
    return for_each_entry(stem, visit_event_file, &(location_visitor){visit, context});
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

static tarc_status glance_at_file(void *context, const char *path, const char *name)
{
    otf2_glance *glance = context;
    uint64_t location;
    if (strcmp(location_file_ending(name, &location), ".evt") == 0)
        glance->event_bytes += add_start_of_file(glance, path, location);
    return TARC_OK;
}

/* The anchor holds the trace's identifier, if its libotf2 made one. */
tarc_status otf2_take_glance(const char *stem, otf2_glance *glance)
{
    char anchor[PATH_MAX];
    *glance = (otf2_glance){0};
    TRY(format_path(anchor, "%s" OTF2_ANCHOR_ENDING, stem));
    add_start_of_file(glance, anchor, TARC_NO_LOCATION);
    return for_each_entry(stem, glance_at_file, glance);
}

static tarc_status refuse_foreign(const char *path)
{
    return tarc_set_error(TARC_ERROR_EXISTS, 0,
                          "will not replace %s: it is no part of an OTF2 archive", path);
}

static tarc_status check_location_file(void *context, const char *path, const char *name)
{
    (void)context;
    uint64_t location;
    const char *ending = location_file_ending(name, &location);
    bool known = !strcmp(ending, ".evt") || !strcmp(ending, ".def") || !strcmp(ending, ".snap");
    return known ? TARC_OK : refuse_foreign(path);
}

static tarc_status remove_file(void *context, const char *path, const char *name)
{
    (void)context, (void)name;
    return remove(path) == 0 || errno == ENOENT ? TARC_OK : system_failure(errno, "remove", path);
}

/* In the order of removal, so that no anchor is ever left without its files. */
static const char *const endings[] = {OTF2_ANCHOR_ENDING, ".def", ".marker", ""};
enum { ENDING_COUNT = sizeof endings / sizeof *endings };

tarc_status check_otf2_output(const char *stem, bool force)
{
    char path[PATH_MAX];
    bool is_archive = false;
    for (size_t i = 0; i < ENDING_COUNT; i++) {
        struct stat about;
        tarc_status status = format_path(path, "%s%s", stem, endings[i]);
        if (status != TARC_OK)
            return status;
        if (lstat(path, &about) != 0)
            continue;
        if (!force)
            return refuse_existing(path);
        is_archive = is_archive || (i == 0 && check_anchor(path) == TARC_OK);
        if (!is_archive || !(endings[i][0] ? S_ISREG(about.st_mode) : S_ISDIR(about.st_mode)))
            return refuse_foreign(path);
    }
    return is_archive ? for_each_entry(stem, check_location_file, NULL) : TARC_OK;
}

static tarc_status remove_archive(const char *stem)
{
    char path[PATH_MAX];
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < ENDING_COUNT && status == TARC_OK; i++) {
        status = format_path(path, "%s%s", stem, endings[i]);
        if (status == TARC_OK && endings[i][0] == '\0')
            status = for_each_entry(stem, remove_file, NULL);
        if (status == TARC_OK)
            status = remove_file(NULL, path, NULL);
    }
    unsigned thumbnail = 0;
    while (status == TARC_OK && format_path(path, "%s.%u.thumb", stem, thumbnail++) == TARC_OK &&
           path_exists(path))
        status = remove_file(NULL, path, NULL);
    return status;
}

static tarc_status move_part(const char *built, const char *stem, const char *ending)
{
    char from[PATH_MAX];
    char to[PATH_MAX];
    tarc_status status = format_path(from, "%s%s", built, ending);
    if (status == TARC_OK)
        status = format_path(to, "%s%s", stem, ending);
    return status == TARC_OK && path_exists(from) ? move_path(from, to) : status;
}

tarc_status publish_otf2(staging *stage, const char *built, const char *stem, bool force)
{
    char anchor[PATH_MAX];
    tarc_status status = check_otf2_output(stem, force); /* again, as time has passed */
    if (status == TARC_OK)
        status = format_path(anchor, "%s" OTF2_ANCHOR_ENDING, stem);
    if (status == TARC_OK && path_exists(anchor))
        status = remove_archive(stem);
    for (size_t i = ENDING_COUNT; i > 0 && status == TARC_OK; i--)
        status = move_part(built, stem, endings[i - 1]);
    return status == TARC_OK ? TARC_OK : staging_keep(stage, status);
}
