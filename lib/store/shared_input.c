/* Reading one stream of a shared file. Where its pieces are is found once for each part. */
#include "format/pieces.h"
#include "store/shared.h"
#include "support/map.h"

#include <inttypes.h>
#include <stdio.h>

struct piece_maps {
    pthread_mutex_t lock;
    key_map by_part;
};

struct piece_maps *piece_maps_new(void)
{
    struct piece_maps *maps = malloc(sizeof *maps);
    if (maps)
        *maps = (struct piece_maps){.lock = PTHREAD_MUTEX_INITIALIZER};
    return maps;
}

static void free_map(piece_map *map)
{
    if (map)
        piece_map_free(map);
    free(map);
}

void piece_maps_free(struct piece_maps *maps)
{
    if (!maps)
        return;
    for (map_entry *entry = NULL; (entry = key_map_next(&maps->by_part, entry));)
        free_map(entry->pointer);
    key_map_free(&maps->by_part);
    free(maps);
}

static const piece_map *known_map(const part_place *part)
{
    struct piece_maps *maps = part->archive->maps;
    pthread_mutex_lock(&maps->lock);
    const map_entry *entry = key_map_find(&maps->by_part, part->id);
    const piece_map *map = entry ? entry->pointer : NULL;
    pthread_mutex_unlock(&maps->lock);
    return map;
}

/* Of two threads that learn it at once, the first is kept. */
static tarc_status learn_map(const part_place *part, const frame_file *frames,
                             const piece_map **known)
{
    struct piece_maps *maps = part->archive->maps;
    piece_map *map = calloc(1, sizeof *map);
    NEED(map);
    tarc_status status = piece_map_read(frames, map);
    pthread_mutex_lock(&maps->lock);
    map_entry *entry = status == TARC_OK ? key_map_insert(&maps->by_part, part->id) : NULL;
    if (entry && !entry->pointer)
        entry->pointer = map;
    *known = entry ? entry->pointer : NULL;
    pthread_mutex_unlock(&maps->lock);
    if (*known != map)
        free_map(map);
    TRY(status);
    return *known ? TARC_OK : fail_memory();
}

void store_look_again(const part_place *part)
{
    map_entry *entry = key_map_find(&part->archive->maps->by_part, part->id);
    if (!entry)
        return;
    free_map(entry->pointer);
    key_map_remove(&part->archive->maps->by_part, entry);
}

/* Takes the open file. */
static tarc_status select_stream(const part_place *part, const piece_map *map, uint32_t stream,
                                 frame_file *frames)
{
    input_file *file = &frames->file;
    tarc_status status = map ? TARC_OK : learn_map(part, frames, &map);
    if (status == TARC_OK && !piece_map_select(map, stream, file))
        status = tarc_set_error(TARC_ERROR_NOT_FOUND, 0, "'%s' holds nothing of stream %" PRIu32,
                                file->name.text, stream);
    frames->stream = stream;
    size_t length = strlen(file->name.text);
    snprintf(file->name.text + length, sizeof file->name - length, " (stream %" PRIu32 ")", stream);
    if (status == TARC_OK)
        return TARC_OK;
    file->size = 0;
    return input_close(file, status);
}

/* Only the files tell the layout, so that a lost journal costs no event. */
tarc_status open_events(const part_place *part, uint32_t stream, frame_file *frames)
{
    const piece_map *map = known_map(part);
    tarc_status status = map ? TARC_ERROR_NOT_FOUND : open_own_file(part, stream, frames);
    if (status != TARC_ERROR_NOT_FOUND)
        return status;
    status = open_own_file(part, SHARED_EVENTS, frames);
    if (status == TARC_OK)
        return select_stream(part, map, stream, frames);
    frames->stream = stream;
    return status == TARC_ERROR_NOT_FOUND && !map ? open_own_file(part, stream, frames) : status;
}

tarc_status shared_list_streams(const part_place *part, stream_numbers *streams)
{
    frame_file frames;
    const piece_map *map = NULL;
    store_look_again(part);
    TRY(open_own_file(part, SHARED_EVENTS, &frames));
    tarc_status status = learn_map(part, &frames, &map);
    input_close(&frames.file, status);
    TRY(status);
    for (size_t i = 0; map && i < map->streams.count; i++)
        NEED(ARRAY_PUSH(*streams, map->streams.at[i].number));
    return TARC_OK;
}

tarc_status store_has_shared_file(const part_place *part, bool *has)
{
    frame_file frames;
    tarc_status status = open_own_file(part, SHARED_EVENTS, &frames);
    input_close(&frames.file, status);
    *has = status != TARC_ERROR_NOT_FOUND;
    return status == TARC_ERROR_NOT_FOUND || status == TARC_ERROR_DAMAGED ? TARC_OK : status;
}

tarc_status store_check_part(const part_place *part)
{
    frame_file frames;
    tarc_status status = open_own_file(part, SHARED_EVENTS, &frames);
    if (status == TARC_OK)
        return input_close(&frames.file, pieces_check(&frames));
    return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
}
