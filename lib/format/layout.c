#include "format/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tarc/archive.h>
#include <unistd.h>

#define KEY_FORMAT "%016" PRIx64 "%016" PRIx64
#define EVENTS_ENDING ".events"

static bool has_entry(const char *directory, const char *name)
{
    char entry[PATH_MAX];
    return snprintf(entry, sizeof entry, "%s/%s", directory, name) < PATH_MAX &&
           access(entry, F_OK) == 0;
}

tarc_status layout_archive_path(file_path *path, const char *given)
{
    TRY(path_absolute(path, given));
    if (has_entry(path->text, ANCHOR_NAME) ||
        !has_entry(path->text, TARC_HIDDEN_ARCHIVE "/" ANCHOR_NAME))
        return TARC_OK;
    const file_path outer = *path;
    return path_format(path, "%s/" TARC_HIDDEN_ARCHIVE, outer.text);
}

tarc_status layout_part_path(file_path *path, const part_place *part, const char *name)
{
    return path_format(path, "%s/" PARTS_NAME "/%" PRIu64 "/" KEY_FORMAT "%s%s", part->archive,
                       part->shard, part->id.high, part->id.low, name ? "/" : "", name ? name : "");
}

tarc_status layout_stream_path(file_path *path, const part_place *part, uint32_t stream)
{
    char name[32];
    if (stream < SHARD_ENTRIES)
        snprintf(name, sizeof name, "%" PRIu32 EVENTS_ENDING, stream);
    else
        snprintf(name, sizeof name, "%" PRIu32 "/%" PRIu32 EVENTS_ENDING, stream / SHARD_ENTRIES,
                 stream);
    return layout_part_path(path, part, name);
}

tarc_status layout_outside_stage_path(file_path *path, const char *directory, tarc_key part)
{
    return path_format(path, "%s/" KEY_FORMAT "." STAGE_NAME, directory, part.high, part.low);
}

/* Whether `name` is a number as tarc writes one, followed by `ending`. */
static bool numbered(const char *name, const char *ending, uint32_t *number)
{
    size_t digits = strspn(name, "0123456789");
    if (digits == 0 || digits > 9 || (digits > 1 && name[0] == '0'))
        return false;
    *number = (uint32_t)strtoul(name, NULL, 10);
    return strcmp(name + digits, ending) == 0;
}

static bool parse_key(const char *name, tarc_key *key)
{
    if (strspn(name, "0123456789abcdef") != 32 || name[32] != '\0')
        return false;
    char high[17] = "";
    memcpy(high, name, 16);
    *key = (tarc_key){strtoull(name + 16, NULL, 16), strtoull(high, NULL, 16)};
    return true;
}

/* A directory that is not there, or is no directory, lists nothing. */
static tarc_status list_if_there(const char *path, bytes *names)
{
    tarc_status status = directory_list(path, names);
    bool absent = status == TARC_ERROR_NOT_FOUND ||
                  (status == TARC_ERROR_IO && tarc_error_errno() == ENOTDIR);
    return absent ? TARC_OK : status;
}

static tarc_status list_shard(part_place part, bytes *names, part_places *parts)
{
    file_path path;
    TRY(path_format(&path, "%s/" PARTS_NAME "/%" PRIu64, part.archive, part.shard));
    TRY(list_if_there(path.text, names));
    for (const char *name = NULL; (name = next_name(names, name));)
        if (parse_key(name, &part.id) && !ARRAY_PUSH(*parts, part))
            return fail_memory();
    return TARC_OK;
}

tarc_status layout_list_parts(const char *archive, part_places *parts)
{
    file_path path;
    TRY(path_format(&path, "%s/" PARTS_NAME, archive));
    bytes shards = {0}, names = {0};
    tarc_status status = list_if_there(path.text, &shards);
    uint32_t shard;
    for (const char *name = NULL; status == TARC_OK && (name = next_name(&shards, name));)
        if (numbered(name, "", &shard))
            status = list_shard((part_place){.archive = archive, .shard = shard}, &names, parts);
    bytes_free(&shards);
    bytes_free(&names);
    return status;
}

/* Shard 0 is the part's own directory; `shards`, if given, receives the others that it holds. */
static tarc_status list_stream_shard(const part_place *part, uint32_t shard, bytes *names,
                                     stream_numbers *streams, stream_numbers *shards)
{
    file_path path;
    char shard_name[16];
    snprintf(shard_name, sizeof shard_name, "%" PRIu32, shard);
    TRY(layout_part_path(&path, part, shard > 0 ? shard_name : NULL));
    TRY(list_if_there(path.text, names));
    uint32_t number;
    for (const char *name = NULL; (name = next_name(names, name));) {
        stream_numbers *list = NULL;
        if (numbered(name, EVENTS_ENDING, &number) && number / SHARD_ENTRIES == shard)
            list = streams;
        else if (numbered(name, "", &number) && number > 0)
            list = shards;
        if (list && !ARRAY_PUSH(*list, number))
            return fail_memory();
    }
    return TARC_OK;
}

static tarc_status list_streams(const part_place *part, stream_numbers *streams,
                                stream_numbers *shards)
{
    bytes names = {0};
    tarc_status status = list_stream_shard(part, 0, &names, streams, shards);
    for (size_t i = 0; status == TARC_OK && i < shards->count; i++)
        status = list_stream_shard(part, shards->at[i], &names, streams, NULL);
    bytes_free(&names);
    return status;
}

tarc_status layout_list_streams(const part_place *part, stream_numbers *streams)
{
    stream_numbers shards = {0};
    tarc_status status = list_streams(part, streams, &shards);
    free(shards.at);
    return status;
}

/* Looks `levels` deep below `path`, at the names that tarc gives to directories. */
static tarc_status refuse_links_from(const char *path, int levels)
{
    struct stat facts;
    if (lstat(path, &facts) != 0)
        return errno == ENOENT ? TARC_OK : fail_system("examine", path);
    if (S_ISLNK(facts.st_mode))
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                              "'%s' is a symbolic link, so the archive was not removed", path);
    bytes names = {0};
    tarc_status status = levels > 0 ? list_if_there(path, &names) : TARC_OK;
    for (const char *name = NULL; status == TARC_OK && (name = next_name(&names, name));) {
        file_path inner;
        if (name[strspn(name, "0123456789abcdef")] == '\0' &&
            (status = path_format(&inner, "%s/%s", path, name)) == TARC_OK)
            status = refuse_links_from(inner.text, levels - 1);
    }
    bytes_free(&names);
    return status;
}

tarc_status layout_refuse_links(const char *archive)
{
    enum { SHARDS_PARTS_AND_STREAM_SHARDS = 3 };
    file_path path;
    TRY(path_format(&path, "%s/" PARTS_NAME, archive));
    return refuse_links_from(path.text, SHARDS_PARTS_AND_STREAM_SHARDS);
}

static tarc_status remove_in_part(const part_place *part, const char *name)
{
    file_path path;
    TRY(layout_part_path(&path, part, name));
    return remove(path.text) == 0 || errno == ENOENT ? TARC_OK : fail_system("remove", path.text);
}

static tarc_status remove_streams(const part_place *part, stream_numbers *streams,
                                  stream_numbers *shards)
{
    file_path path;
    TRY(list_streams(part, streams, shards));
    for (size_t i = 0; i < streams->count; i++) {
        TRY(layout_stream_path(&path, part, streams->at[i]));
        if (unlink(path.text) != 0)
            return fail_system("remove", path.text);
    }
    for (size_t i = 0; i < shards->count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%" PRIu32, shards->at[i]);
        TRY(remove_in_part(part, name));
    }
    return TARC_OK;
}

tarc_status layout_remove_part(const part_place *part)
{
    stream_numbers streams = {0}, shards = {0};
    tarc_status status = remove_streams(part, &streams, &shards);
    free(streams.at);
    free(shards.at);
    TRY(status);
    TRY(remove_in_part(part, STAGE_NAME));
    TRY(remove_in_part(part, CHECKPOINT_NAME));
    TRY(remove_in_part(part, NEXT_CHECKPOINT_NAME));
    TRY(remove_in_part(part, JOURNAL_NAME));
    return remove_in_part(part, NULL);
}
