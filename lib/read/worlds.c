/* Groups the parts into worlds, and says who is missing or did not finish. */
#include "read/reader.h"

#include <inttypes.h>
#include <stdio.h>

static tarc_status join_world(tarc_reader *reader, size_t index)
{
    part_state *part = &reader->parts.at[index];
    const part_entry *entry = part->entry;
    tarc_key key = instance_key(entry->statement.world, entry->covers.instance);
    if (index == 0 || !same_key(reader->worlds.at[reader->worlds.count - 1].key, key)) {
        if (!key_map_put(&reader->world_by_key, key, reader->worlds.count) ||
            !ARRAY_PUSH(reader->worlds, (world_state){{.size = 1}, key, index, 0}))
            return fail_memory();
    }
    part->world = (uint32_t)reader->worlds.count - 1;
    world_state *world = &reader->worlds.at[part->world];
    world->part_count++;
    world->info.present++;
    world->info.auxiliary = entry->statement.flags & PART_AUXILIARY;
    if (entry->statement.size > world->info.size)
        world->info.size = (uint32_t)entry->statement.size;
    tarc_process_info process = {.world = part->world,
                                 .rank = (uint32_t)entry->statement.rank,
                                 .host = entry->host,
                                 .pid = entry->statement.pid,
                                 .opened = entry->statement.opened,
                                 .closed = entry->ended,
                                 .journal_bytes = entry->covers.journal_size};
    return ARRAY_PUSH(reader->processes, process) ? TARC_OK : fail_memory();
}

tarc_status reader_find_worlds(tarc_reader *reader)
{
    for (size_t i = 0; i < reader->parts.count; i++)
        TRY(join_world(reader, i));
    return TARC_OK;
}

/* Builds "rank 3" or "ranks 0-2, 5" from rising ranges. */
typedef struct {
    char text[256];
    size_t length;
    uint64_t count, first, end;
} rank_list;

static void close_range(rank_list *list)
{
    char *at = list->text + list->length;
    size_t room = sizeof list->text - list->length;
    const char *comma = list->length > 0 ? ", " : "";
    if (list->end == list->first)
        return;
    if (room < 64)
        snprintf(at, room, ", ...");
    else if (list->end - list->first == 1)
        list->length += (size_t)snprintf(at, room, "%s%" PRIu64, comma, list->first);
    else
        list->length +=
            (size_t)snprintf(at, room, "%s%" PRIu64 "-%" PRIu64, comma, list->first, list->end - 1);
}

static void add_ranks(rank_list *list, uint64_t first, uint64_t end)
{
    if (first >= end)
        return;
    list->count += end - first;
    if (first != list->end) {
        close_range(list);
        list->first = first;
    }
    list->end = end;
}

static tarc_status note_ranks(tarc_reader *reader, size_t world, rank_list *list, const char *what)
{
    if (list->count == 0)
        return TARC_OK;
    close_range(list);
    char of_world[32] = "";
    if (reader->worlds.count > 1)
        snprintf(of_world, sizeof of_world, " of world %zu", world);
    return reader_note(reader, TARC_PROBLEM_UNFINISHED, "rank%s %s%s %s",
                       list->count > 1 ? "s" : "", list->text, of_world, what);
}

/* Processes that were told wrong ranks may still all be there. */
static bool expects_more(const tarc_reader *reader, size_t index)
{
    const world_state *world = &reader->worlds.at[index];
    const part_entry *first = reader->parts.at[world->first_part].entry;
    if (reader->head.statement.flags & ARCHIVE_FINAL || first->covers.instance > 0)
        return false;
    size_t end = world->first_part;
    while (end < reader->parts.count &&
           same_key(reader->parts.at[end].entry->statement.world, first->statement.world))
        end++;
    return end - world->first_part < first->statement.size;
}

static tarc_status note_world(tarc_reader *reader, size_t index)
{
    const world_state *world = &reader->worlds.at[index];
    rank_list absent = {0}, unclosed = {0}, without_stage = {0}, published = {0};
    uint64_t next = 0;
    for (size_t i = world->first_part; i < world->first_part + world->part_count; i++) {
        const part_entry *entry = reader->parts.at[i].entry;
        uint64_t rank = entry->statement.rank;
        add_ranks(&absent, next, rank);
        next = rank + 1;
        add_ranks(&unclosed, rank, rank + !entry->ended);
        bool lacks_stage = !entry->ended && reader->parts.at[i].stage_missing;
        if (lacks_stage && !entry->statement.lease)
            add_ranks(&without_stage, rank, rank + 1);
        else if (lacks_stage && reader->processes.at[i].liveness != TARC_PROCESS_ALIVE)
            add_ranks(&published, rank, rank + 1);
        if (entry->dropped > 0)
            TRY(reader_note(reader, TARC_PROBLEM_DROPPED,
                            "rank %" PRIu64 " dropped %" PRIu64 " event%s that had no writer", rank,
                            entry->dropped, entry->dropped == 1 ? "" : "s"));
    }
    add_ranks(&absent, next, world->info.size);
    if (expects_more(reader, index))
        TRY(note_ranks(reader, index, &absent, "never opened the archive"));
    TRY(note_ranks(reader, index, &unclosed,
                   "did not close the archive: still running, or killed"));
    TRY(note_ranks(reader, index, &without_stage,
                   "left no stage here, so the latest events and names may be missing; read on the "
                   "node that has it, or if it was moved, set TARC_STAGE to its directory"));
    TRY(note_ranks(reader, index, &published,
                   "left no stage that this host can use, so up to the last 10 s of events may be "
                   "missing"));
    const part_entry *first = reader->parts.at[world->first_part].entry;
    if (first->covers.instance != 1)
        return TARC_OK;
    return reader_note(reader, TARC_PROBLEM_NOTE,
                       "several processes claim to be rank %" PRIu64
                       " of world %zu; all are kept, in worlds of their own",
                       first->statement.rank, index - 1);
}

static tarc_status note_location(tarc_reader *reader, const location_state *location)
{
    const tarc_location_info *info = &location->info;
    char message[128];
    tarc_problem problem = {TARC_PROBLEM_DROPPED, message,      info->id,
                            info->dropped_events, TARC_NO_TIME, TARC_NO_TIME};
    if (info->dropped_events > 0) {
        snprintf(message, sizeof message, "location %" PRIu64 " dropped %" PRIu64 " events",
                 info->id, info->dropped_events);
    } else if (!info->closed && location->part->entry->ended) {
        problem.kind = TARC_PROBLEM_UNFINISHED;
        snprintf(message, sizeof message, "location %" PRIu64 " could not be closed", info->id);
    } else {
        return TARC_OK;
    }
    return reader_add_problem(reader, problem);
}

tarc_status reader_note_unfinished(tarc_reader *reader)
{
    if (reader->parts.count == 0 && !(reader->head.statement.flags & ARCHIVE_FINAL))
        TRY(reader_note(reader, TARC_PROBLEM_UNFINISHED, "no process has opened the archive"));
    for (size_t i = 0; i < reader->worlds.count; i++)
        TRY(note_world(reader, i));
    for (size_t i = 0; i < reader->locations.count; i++)
        TRY(note_location(reader, &reader->locations.at[i]));
    return TARC_OK;
}
