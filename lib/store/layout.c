#include "store/layout.h"

#include "store/follow.h"
#include "store/packed.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define KEY_FORMAT "%016" PRIx64 "%016" PRIx64
#define EVENTS_ENDING ".events"
#define SHARED_NAME "events"
#define SEGMENT_ENDING ".segment"
#define JOURNAL_NAME "journal"
#define STAGE_NAME "stage"
#define CHECKPOINT_NAME "checkpoint"
#define NEXT_CHECKPOINT_NAME "checkpoint.next"

const char *store_name(file_path *room, const part_place *part, stream_id stream)
{
    static const char *const names[] = {[-WHOLE_PART] = "",
                                        [-STAGE_STREAM] = "/" STAGE_NAME,
                                        [-INNER_STAGE] = "/" STAGE_NAME,
                                        [-CHECKPOINT_STREAM] = "/" CHECKPOINT_NAME,
                                        [-NEXT_CHECKPOINT] = "/" NEXT_CHECKPOINT_NAME,
                                        [-SHARED_EVENTS] = "/" SHARED_NAME,
                                        [-ANCHOR_STREAM] = "/" ANCHOR_NAME,
                                        [-INDEX_STREAM] = "/" INDEX_NAME,
                                        [-NAMES_STREAM] = "/" NAMES_NAME,
                                        [-ALL_PARTS] = "/" PARTS_NAME};
    const store *archive = part->archive;
    char numbered[64] = "/" JOURNAL_NAME;
    if (is_in_stream_shard(stream))
        snprintf(numbered, sizeof numbered, "/%" PRId64 "/%" PRId64 EVENTS_ENDING,
                 stream / SHARD_ENTRIES, stream);
    else if (stream >= SEGMENT_STREAM(0))
        snprintf(numbered, sizeof numbered, "/%" PRId64 SEGMENT_ENDING, stream - SEGMENT_STREAM(0));
    else if (stream >= 0 && stream != JOURNAL_STREAM)
        snprintf(numbered, sizeof numbered, "/%" PRId64 EVENTS_ENDING, stream);
    const char *name = stream < 0 ? names[-stream] : numbered;
    if (stream == ANCHOR_STREAM || stream == INDEX_STREAM || stream == NAMES_STREAM ||
        stream == ALL_PARTS)
        path_format(room, "%s%s", store_root(archive), name);
    else if (stream == STAGE_STREAM && archive->stages)
        path_format(room, "%s/" KEY_FORMAT "." STAGE_NAME, archive->stages, part->id.high,
                    part->id.low);
    else
        path_format(room, "%s/" PARTS_NAME "/%" PRIu64 "/" KEY_FORMAT "%s", store_root(archive),
                    part->shard, part->id.high, part->id.low, name);
    return room->text;
}

/* Whether `name` is a number as tarc writes one, followed by `ending`. */
static bool numbered(const char *name, const char *ending, uint64_t *number)
{
    size_t most_digits = strcmp(ending, SEGMENT_ENDING) == 0 ? 16 : 9;
    size_t digits = strspn(name, "0123456789");
    if (digits == 0 || digits > most_digits || (digits > 1 && name[0] == '0'))
        return false;
    *number = strtoull(name, NULL, 10);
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
    uint64_t number;
    if (parent->kind == ENTRY_PARTS && numbered(name, "", &number))
        return (layout_entry){
            ENTRY_SHARD, {.archive = entry.part.archive, .shard = number}, 0, entry.path};
    if (parent->kind == ENTRY_SHARD && parse_key(name, &entry.part.id))
        entry.kind = ENTRY_PART;
    else if (parent->kind == ENTRY_SHARD && strspn(name, "0123456789abcdef") == 16 &&
             strcmp(name + 16, LEASE_ENDING) == 0)
        entry.kind = ENTRY_LEASE;
    else if (parent->kind >= ENTRY_PART && numbered(name, EVENTS_ENDING, &entry.number))
        entry.kind = entry.number / SHARD_ENTRIES == parent->number ? ENTRY_EVENTS : ENTRY_FOREIGN;
    else if (parent->kind == ENTRY_PART && numbered(name, SEGMENT_ENDING, &entry.number))
        entry.kind = ENTRY_SEGMENT;
    else if (parent->kind == ENTRY_PART && numbered(name, "", &entry.number) && entry.number > 0)
        entry.kind = ENTRY_STREAM_SHARD;
    else if (parent->kind == ENTRY_PART && strcmp(name, SHARED_NAME) == 0)
        entry.kind = ENTRY_SHARED_EVENTS;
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
    const store *archive = entry->part.archive;
    tarc_status status = entry->kind >= deepest ? TARC_OK
                         : archive->packed      ? packed_list(archive, path->text, &names)
                                                : directory_list(path->text, &names);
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

tarc_status open_inside(const store *archive, input_file *file)
{
    return archive->packed ? packed_open(archive, file) : input_open(file);
}

static tarc_status open_named(const part_place *part, stream_id stream, input_file *file)
{
    store_name(&file->name, part, stream);
    bool is_outside = stream == STAGE_STREAM && part->archive->stages;
    return is_outside ? input_open(file) : open_inside(part->archive, file);
}

tarc_status open_own_file(const part_place *part, stream_id stream, frame_file *frames)
{
    frames->seed = frame_seed(part->id);
    frames->stream = stream < 0 ? JOURNAL_STREAM : (uint32_t)stream;
    if (stream >= SEGMENT_STREAM(0))
        frames->stream = ANY_STREAM;
    return FOLLOWING(part->archive, open_named(part, stream, &frames->file));
}
