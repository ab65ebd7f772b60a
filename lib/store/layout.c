#include "store/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEY_FORMAT "%016" PRIx64 "%016" PRIx64
#define EVENTS_ENDING ".events"
#define JOURNAL_NAME "journal"
#define STAGE_NAME "stage"
#define CHECKPOINT_NAME "checkpoint"
#define NEXT_CHECKPOINT_NAME "checkpoint.next"

/* A directory must leave room for the longest name below it, so that making a path cannot fail. */
static tarc_status keep_directory(char **kept, const char *given)
{
    enum { LONGEST_NAME = sizeof "/parts/123456789/" + 32 + sizeof "1234567/1234567890.events" };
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
    bool is_outside = stage && *stage && !stage_is_in_memory(stage);
    return is_outside ? keep_directory(&archive->stages, stage) : TARC_OK;
}

tarc_status store_find(store *archive, const char *path, const char *stage)
{
    file_path hidden;
    struct stat facts;
    TRY(store_locate(archive, path, stage));
    if (stat(archive->path, &facts) != 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? tarc_set_error(TARC_ERROR_NOT_FOUND, errno, "cannot open '%s'", path)
                   : fail_system("open", path);
    if (!S_ISDIR(facts.st_mode))
        return tarc_set_error(
            TARC_ERROR_NOT_ARCHIVE, 0,
            "'%s' is not a tarc archive: it is a file, and an archive is a directory", path);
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
    free(archive->path);
    free(archive->stages);
}

const char *store_name(file_path *room, const part_place *part, stream_id stream)
{
    static const char *const names[] = {[-WHOLE_PART] = "",
                                        [-STAGE_STREAM] = "/" STAGE_NAME,
                                        [-INNER_STAGE] = "/" STAGE_NAME,
                                        [-CHECKPOINT_STREAM] = "/" CHECKPOINT_NAME,
                                        [-NEXT_CHECKPOINT] = "/" NEXT_CHECKPOINT_NAME,
                                        [-ANCHOR_STREAM] = "/" ANCHOR_NAME,
                                        [-INDEX_STREAM] = "/" INDEX_NAME,
                                        [-ALL_PARTS] = "/" PARTS_NAME};
    const store *archive = part->archive;
    char numbered[64] = "/" JOURNAL_NAME;
    if (is_in_stream_shard(stream))
        snprintf(numbered, sizeof numbered, "/%" PRId64 "/%" PRId64 EVENTS_ENDING,
                 stream / SHARD_ENTRIES, stream);
    else if (stream >= 0 && stream != JOURNAL_STREAM)
        snprintf(numbered, sizeof numbered, "/%" PRId64 EVENTS_ENDING, stream);
    const char *name = stream < 0 ? names[-stream] : numbered;
    if (stream == ANCHOR_STREAM || stream == INDEX_STREAM || stream == ALL_PARTS)
        path_format(room, "%s%s", archive->path, name);
    else if (stream == STAGE_STREAM && archive->stages)
        path_format(room, "%s/" KEY_FORMAT "." STAGE_NAME, archive->stages, part->id.high,
                    part->id.low);
    else
        path_format(room, "%s/" PARTS_NAME "/%" PRIu64 "/" KEY_FORMAT "%s", archive->path,
                    part->shard, part->id.high, part->id.low, name);
    return room->text;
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

static layout_entry recognise(const layout_entry *parent, const char *name)
{
    layout_entry entry = {ENTRY_FOREIGN, parent->part, 0, parent->path};
    uint32_t number;
    if (parent->kind == ENTRY_PARTS && numbered(name, "", &number))
        return (layout_entry){
            ENTRY_SHARD, {.archive = entry.part.archive, .shard = number}, 0, entry.path};
    if (parent->kind == ENTRY_SHARD && parse_key(name, &entry.part.id))
        entry.kind = ENTRY_PART;
    else if (parent->kind >= ENTRY_PART && numbered(name, EVENTS_ENDING, &entry.number))
        entry.kind = entry.number / SHARD_ENTRIES == parent->number ? ENTRY_EVENTS : ENTRY_FOREIGN;
    else if (parent->kind == ENTRY_PART && numbered(name, "", &entry.number) && entry.number > 0)
        entry.kind = ENTRY_STREAM_SHARD;
    else if (parent->kind == ENTRY_PART &&
             (strcmp(name, JOURNAL_NAME) == 0 || strcmp(name, STAGE_NAME) == 0 ||
              strcmp(name, CHECKPOINT_NAME) == 0 || strcmp(name, NEXT_CHECKPOINT_NAME) == 0))
        entry.kind = ENTRY_OTHER_FILE;
    return entry;
}

/* A directory that is not there, or is no directory, holds nothing. */
static tarc_status walk(file_path *path, const layout_entry *entry, entry_kind deepest,
                        layout_visitor *visit, void *context)
{
    bytes names = {0};
    size_t length = strlen(path->text);
    tarc_status status = entry->kind < deepest ? directory_list(path->text, &names) : TARC_OK;
    if (status == TARC_ERROR_NOT_FOUND ||
        (status == TARC_ERROR_IO && tarc_error_errno() == ENOTDIR))
        status = TARC_OK;
    for (const char *name = NULL; status == TARC_OK && (name = next_name(&names, name));) {
        layout_entry inner = recognise(entry, name);
        if (inner.kind == ENTRY_FOREIGN)
            continue;
        snprintf(path->text + length, sizeof path->text - length, "/%s", name);
        status = walk(path, &inner, deepest, visit, context);
    }
    bytes_free(&names);
    path->text[length] = '\0';
    return status == TARC_OK ? visit(context, entry) : status;
}

tarc_status layout_walk(const part_place *part, entry_kind top, entry_kind deepest,
                        layout_visitor *visit, void *context)
{
    file_path path;
    store_name(&path, part, top == ENTRY_PARTS ? ALL_PARTS : WHOLE_PART);
    return walk(&path, &(layout_entry){top, *part, 0, path.text}, deepest, visit, context);
}

static tarc_status add_part(void *parts, const layout_entry *entry)
{
    bool fits = entry->kind != ENTRY_PART || ARRAY_PUSH(*(part_places *)parts, entry->part);
    return fits ? TARC_OK : fail_memory();
}

tarc_status store_list_parts(const store *archive, part_places *parts)
{
    return layout_walk(WHOLE_ARCHIVE(archive), ENTRY_PARTS, ENTRY_PART, add_part, parts);
}

static tarc_status add_stream(void *streams, const layout_entry *entry)
{
    bool fits =
        entry->kind != ENTRY_EVENTS || ARRAY_PUSH(*(stream_numbers *)streams, entry->number);
    return fits ? TARC_OK : fail_memory();
}

tarc_status store_list_streams(const part_place *part, stream_numbers *streams)
{
    return layout_walk(part, ENTRY_PART, ENTRY_EVENTS, add_stream, streams);
}
