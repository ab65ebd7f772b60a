/* The new archive, and a place in it for each part. */
#include "copy/state.h"

#include <stdlib.h>

tarc_status tarc_private_open_to_copy(const char *path, tarc_reader **reader)
{
    return reader_open(path, &(tarc_reader_options){0}, false, reader);
}

part_facts tarc_private_describe_part(const tarc_reader *reader, size_t process)
{
    const part_state *part = &reader->parts.at[process];
    const part_statement *statement = &part->entry->statement;
    return (part_facts){
        .id = part->place.id,
        .world = reader->worlds.at[part->world].key,
        .rank = (uint32_t)statement->rank,
        .size = (uint32_t)statement->size,
        .stage_missing = part->stage_missing && !part_is_finished(part->entry),
        .date = part->clock.date,
        .dated_time = part->clock.dated_time,
        .ticks_per_second = part->clock.ticks_per_second,
        .domain = statement->clock == TARC_CLOCK_CALLER ? 0 : statement->reference_domain,
    };
}

tarc_status tarc_private_target_open(const char *path, const char *creator, const char *job,
                                     copy_target **opened)
{
    copy_target *target = *opened = calloc(1, sizeof *target);
    if (!target)
        return fail_memory();
    pthread_mutex_init(&target->names_lock, NULL);
    TRY(store_locate(&target->files, path, NULL));
    TRY(anchor_make(&target->head, creator, job, ARCHIVE_FINAL));
    return store_create_unsealed(&target->files);
}

tarc_status tarc_private_target_seal(copy_target *target)
{
    TRY(names_store(&target->names, &target->files, &target->head, false));
    TRY(store_seal(&target->files, &target->head));
    return tarc_reindex(target->files.path);
}

void tarc_private_target_free(copy_target *target)
{
    if (!target)
        return;
    names_free(&target->names);
    anchor_free(&target->head);
    store_free(&target->files);
    free(target);
}

/* A part keeps its layout, so that a copy never takes more files than its original. */
static tarc_status create_like(copy_target *target, const part_place *original, part_place *part)
{
    bool shares;
    TRY(store_has_shared_file(original, &shares));
    TRY(store_create_part(&target->files, atomic_fetch_add(&target->parts, 1), original->id, part));
    return shares ? store_share_file(part) : TARC_OK;
}

tarc_status tarc_private_copy_open(copy_target *target, tarc_reader *reader, const copy_plan *plan,
                                   archive_copy **opened)
{
    archive_copy *copy = *opened = calloc(1, sizeof *copy);
    if (!copy)
        return fail_memory();
    *copy =
        (archive_copy){target, reader, *plan, calloc(reader->parts.count + 1, sizeof *copy->places),
                       calloc(reader->locations.count + 1, sizeof *copy->ends)};
    if (!copy->places || !copy->ends)
        return fail_memory();
    if (reader->head.newer_kinds)
        return tarc_set_error(TARC_ERROR_VERSION, 0,
                              "'%s' has kinds of records that only a newer tarc can copy",
                              reader->files.path);
    for (size_t i = 0; i < reader->locations.count; i++)
        copy->ends[i] = empty_stream(reader->locations.at[i].end.stream);
    for (size_t i = 0; i < reader->parts.count; i++)
        TRY(create_like(target, &reader->parts.at[i].place, &copy->places[i]));
    pthread_mutex_lock(&target->names_lock);
    tarc_status status = names_add_all(&target->names, &reader->names);
    pthread_mutex_unlock(&target->names_lock);
    return status;
}

static int compare_streams(const void *left_pointer, const void *right_pointer)
{
    const location_state *left = *(const location_state *const *)left_pointer;
    const location_state *right = *(const location_state *const *)right_pointer;
    ORDER(left->info.process, right->info.process);
    ORDER(left->end.stream, right->end.stream);
    return 0;
}

tarc_status tarc_private_copy_finish(archive_copy *copy, const tarc_property *note)
{
    const tarc_reader *reader = copy->reader;
    const location_state **streams = calloc(reader->locations.count + 1, sizeof *streams);
    if (!streams)
        return fail_memory();
    size_t count = 0;
    for (size_t i = 0; i < reader->locations.count; i++)
        if (reader->locations.at[i].has_stream)
            streams[count++] = &reader->locations.at[i];
    qsort(streams, count, sizeof *streams, compare_streams);
    tarc_status status = TARC_OK;
    for (size_t part = 0, first = 0, end = 0; part < reader->parts.count && status == TARC_OK;
         part++, first = end) {
        while (end < count && streams[end]->info.process == part)
            end++;
        status = store_end_shared_file(&copy->places[part]);
        if (status == TARC_OK)
            status =
                copy_journal(copy, part, streams + first, end - first, part == 0 ? note : NULL);
    }
    free(streams);
    return status;
}

void tarc_private_copy_free(archive_copy *copy)
{
    if (!copy)
        return;
    for (size_t i = 0; copy->places && i < copy->reader->parts.count; i++)
        store_free_part(&copy->places[i]);
    free(copy->places);
    free(copy->ends);
    free(copy);
}
