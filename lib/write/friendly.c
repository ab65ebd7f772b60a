/* The everyday interface: common definitions and events, on top of the general forms. */
#include "base/host.h"
#include "write/archive.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tarc/records.h>

tarc_id tarc_string(tarc_archive *archive, const char *text)
{
    return tarc_define_string(archive, text);
}

tarc_id tarc_region(tarc_archive *archive, const char *name)
{
    tarc_id text = tarc_string(archive, name);
    if (text == TARC_NO_ID)
        return TARC_NO_ID;
    return tarc_define_region(archive, text, text, tarc_string(archive, ""),
                              TARC_REGION_ROLE_FUNCTION, TARC_PARADIGM_USER, 0, TARC_NO_ID, 0, 0);
}

static tarc_id define_counter(tarc_archive *archive, const char *name, const char *unit,
                              tarc_recorder_kind recorder)
{
    tarc_id text = tarc_string(archive, name), empty = tarc_string(archive, "");
    if (text == TARC_NO_ID)
        return TARC_NO_ID;
    uint64_t member = tarc_define_metric_member(
        archive, text, empty, TARC_METRIC_TYPE_USER, TARC_METRIC_ABSOLUTE_POINT, TARC_TYPE_DOUBLE,
        TARC_BASE_DECIMAL, 0, unit ? tarc_string(archive, unit) : empty);
    return tarc_define_metric_class(archive, TARC_METRIC_ASYNCHRONOUS, recorder, &member, 1);
}

tarc_id tarc_counter(tarc_archive *archive, const char *name, const char *unit)
{
    return define_counter(archive, name, unit, TARC_RECORDER_KIND_CPU);
}

tarc_id tarc_attribute_name(tarc_archive *archive, const char *name, tarc_type type)
{
    tarc_id text = tarc_string(archive, name);
    if (text == TARC_NO_ID)
        return TARC_NO_ID;
    return tarc_define_attribute(archive, text, tarc_string(archive, ""), type);
}

static tarc_id define_once(tarc_archive *archive, uint32_t kind, tarc_key key,
                           const uint64_t *fields)
{
    uint64_t id;
    archive_define(archive, &(tarc_definition){.kind = kind, .fields = fields}, &key, true, &id);
    return (tarc_id)id;
}

static tarc_id own_world(tarc_archive *archive)
{
    return define_once(archive, TARC_DEFINITION_WORLD, tarc_about(archive)->world, &(uint64_t){0});
}

tarc_id tarc_world(tarc_archive *archive)
{
    const tarc_archive_info *about = tarc_about(archive);
    tarc_id name = tarc_string(archive, "MPI_COMM_WORLD");
    const uint64_t everyone[] = {own_world(archive), 0, about->size, 1};
    tarc_id group = tarc_define_rank_group(archive, name, everyone, 1);
    return define_once(archive, TARC_DEFINITION_COMM, about->world,
                       (uint64_t[]){0, name, group, TARC_NO_ID, 0});
}

typedef struct {
    uint64_t world, first, count, stride;
} rank_range;

static tarc_status define_ranks(tarc_archive *archive, const uint32_t *ranks, uint32_t count,
                                tarc_id *group)
{
    ARRAY(rank_range) ranges = {0};
    tarc_id world = own_world(archive);
    tarc_status status = TARC_OK;
    for (uint32_t i = 0; i < count && status == TARC_OK; i++) {
        rank_range *last = ranges.count > 0 ? &ranges.at[ranges.count - 1] : NULL;
        uint64_t stride = last ? (uint64_t)ranks[i] - ranks[i - 1] : 0;
        if (ranks[i] >= archive->info.size)
            status = tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                                    "a communicator has rank %" PRIu32 " of a world of %" PRIu32,
                                    ranks[i], archive->info.size);
        else if (last && (last->count == 1 || last->stride == stride))
            *last = (rank_range){world, last->first, last->count + 1, stride};
        else if (!ARRAY_PUSH(ranges, (rank_range){world, ranks[i], 1, 1}))
            status = fail_memory();
    }
    if (status == TARC_OK)
        *group = tarc_define_rank_group(archive, tarc_string(archive, ""),
                                        (const uint64_t *)ranges.at, (uint32_t)ranges.count);
    free(ranges.at);
    return status;
}

tarc_id tarc_communicator(tarc_archive *archive, const char *name, tarc_key key,
                          const uint32_t *ranks, uint32_t count)
{
    if (archive_check(archive) != TARC_OK)
        return TARC_NO_ID;
    tarc_id group = TARC_NO_ID, text = tarc_string(archive, name);
    tarc_status status =
        ranks && count > 0 ? SHELTERED(define_ranks, archive, ranks, count, &group)
                           : tarc_set_error(TARC_ERROR_ARGUMENT, 0, "a communicator has no ranks");
    if (archive_note(archive, status) != TARC_OK)
        return TARC_NO_ID;
    /* The halves of a split may come with one key, and must not be taken for each other. */
    key = tarc_key_derive(key, &archive->info.world, sizeof archive->info.world);
    key = tarc_key_derive(key, ranks, count * sizeof *ranks);
    return tarc_define_comm(archive, &key, text, group, TARC_NO_ID, 0);
}

static tarc_id define_own_process(tarc_archive *archive)
{
    char host[HOST_NAME_BYTES], name[32];
    host_name(host);
    snprintf(name, sizeof name, "rank %" PRIu32, archive ? archive->likely_rank : 0);
    tarc_id machine = tarc_string(archive, "machine"), host_text = tarc_string(archive, host);
    tarc_id root = tarc_define_system_tree_node(archive, machine, machine, TARC_NO_ID);
    tarc_id node =
        tarc_define_system_tree_node(archive, host_text, tarc_string(archive, "node"), root);
    return define_once(archive, TARC_DEFINITION_LOCATION_GROUP, tarc_about(archive)->process,
                       (uint64_t[]){0, tarc_string(archive, name), TARC_LOCATION_GROUP_TYPE_PROCESS,
                                    node, TARC_NO_ID});
}

static tarc_id own_process(tarc_archive *archive)
{
    return SHELTERED(define_own_process, archive);
}

uint64_t tarc_location(tarc_archive *archive, const char *name, tarc_location_type type)
{
    tarc_id process = own_process(archive), text = tarc_string(archive, name);
    if (text == TARC_NO_ID)
        return TARC_NO_LOCATION;
    return tarc_define_location(archive, NULL, text, type, 0, process);
}

/* No one location is its recorder. */
tarc_id tarc_process_counter(tarc_archive *archive, const char *name, const char *unit)
{
    tarc_id shared = define_counter(archive, name, unit, TARC_RECORDER_KIND_ABSTRACT);
    if (shared == TARC_NO_ID)
        return TARC_NO_ID;
    return tarc_define_metric_instance(archive, shared, TARC_NO_LOCATION, TARC_SCOPE_LOCATION_GROUP,
                                       own_process(archive));
}

tarc_status tarc_send(tarc_writer *writer, tarc_id communicator, uint32_t receiver, uint32_t tag,
                      uint64_t bytes)
{
    return tarc_write_mpi_send(writer, tarc_now(writer), receiver, communicator, tag, bytes);
}

tarc_status tarc_receive(tarc_writer *writer, tarc_id communicator, uint32_t sender, uint32_t tag,
                         uint64_t bytes)
{
    return tarc_write_mpi_recv(writer, tarc_now(writer), sender, communicator, tag, bytes);
}

tarc_status tarc_collective_begin(tarc_writer *writer)
{
    return tarc_write_mpi_collective_begin(writer, tarc_now(writer));
}

tarc_status tarc_collective_end(tarc_writer *writer, tarc_id communicator,
                                tarc_collective_op operation, uint32_t root, uint64_t bytes_sent,
                                uint64_t bytes_received)
{
    return tarc_write_mpi_collective_end(writer, tarc_now(writer), operation, communicator, root,
                                         bytes_sent, bytes_received);
}

tarc_status tarc_count(tarc_writer *writer, tarc_id counter, double value)
{
    const uint64_t sample[] = {TARC_TYPE_DOUBLE, tarc_double_to_bits(value)};
    return tarc_write_metric(writer, tarc_now(writer), counter, sample, 1);
}

tarc_status tarc_task_create(tarc_writer *writer, uint64_t task, uint64_t parent, tarc_id region)
{
    return tarc_write_task_create(writer, tarc_now(writer), task, parent, region);
}

tarc_status tarc_task_resume(tarc_writer *writer, uint64_t task)
{
    return tarc_write_task_resume(writer, tarc_now(writer), task);
}

tarc_status tarc_task_suspend(tarc_writer *writer, uint64_t task)
{
    return tarc_write_task_suspend(writer, tarc_now(writer), task);
}

tarc_status tarc_task_end(tarc_writer *writer, uint64_t task)
{
    return tarc_write_task_end(writer, tarc_now(writer), task);
}

tarc_status tarc_task_depend(tarc_writer *writer, uint64_t task, uint64_t needed)
{
    return tarc_write_task_dependency(writer, tarc_now(writer), task, needed);
}
