/* tarc_close(): each rank ends its part, catalogs go up the tree, and the root writes the index. */
#include "coll/rendezvous.h"
#include "defs/catalog.h"
#include "names/names.h"
#include "write/archive.h"
#include "write/durability.h"
#include "write/settings.h"

#include <errno.h>
#include <inttypes.h>

/* Their memory is better spent on the index. */
static void free_encoders(tarc_archive *archive)
{
    for (size_t i = 0; i < IDLE_ENCODERS; i++)
        encoder_free(atomic_exchange(&archive->idle_encoders[i], NULL));
}

static void end_part(tarc_archive *archive)
{
    failure *first = &archive->first_failure;
    part_end_statement end = {atomic_load(&archive->dropped_without_stream)};
    archive->dropped += end.dropped;
    store_follow(&archive->files);
    failure_keep(first, store_end_shared_file(&archive->place));
    failure_keep(first, tail_finish(archive->tail));
    archive_calibrate(archive, true);
    archive_journal(archive, &STATEMENT(STATEMENT_PART_END, &end));
    tarc_status flushed = journal_flush(&archive->journal, NULL);
    failure_keep(first, flushed);
    failure_keep(first, journal_close(&archive->journal));
    bool keep_stage = archive->stage_is_needed || flushed != TARC_OK;
    failure_keep(first, syncer_stop(archive->syncing, keep_stage || archive->options.durable));
    if (archive->options.durable)
        failure_keep(first,
                     store_sync_part(&archive->place, keep_stage && !archive->buffers.in_memory));
    failure_keep(first, stage_close(&archive->buffers, keep_stage));
    store_free_part(&archive->place);
}

/* From the file, by the code that a reader uses, so that the index cannot differ from it. */
static tarc_status catalog_own_part(const tarc_archive *archive, catalog *summary)
{
    journal_contents journal;
    tarc_status status = store_read_journal_file(&archive->place, &journal);
    if (status == TARC_OK)
        status = failure_raise(&journal.damage);
    if (status == TARC_OK)
        status = catalog_add_journal(summary, &archive->place, 0, &journal);
    bytes_free(&journal.records);
    return status;
}

static tarc_status absorb_catalog(void *summary, const bytes *records)
{
    return catalog_add_records(summary, records);
}

static tarc_status pack_catalog(void *summary, bytes *records)
{
    catalog_put(summary, records);
    return bytes_status(records);
}

/* A call that was refused has stored nothing, and the index keeps the count of such events. */
static bool is_refusal(const failure *first)
{
    return first->status == TARC_ERROR_ARGUMENT || first->status == TARC_ERROR_LIMIT;
}

static void merge_index(tarc_archive *archive, team_status *status)
{
    catalog summary = {0};
    if (meets_in_files(&archive->options))
        rendezvous_reconvene(&archive->ranks.backend,
                             store_steady_path(&archive->files, &(file_path){""}),
                             archive->info.world);
    if (status->first.status == TARC_OK)
        failure_keep(&status->first, catalog_own_part(archive, &summary));
    else if (is_refusal(&status->first))
        status->spares_load =
            catalog_own_part(archive, &summary) == TARC_OK && part_is_finished(summary.parts.at);
    team_gather(&archive->ranks, status, &(team_load){absorb_catalog, pack_catalog, &summary});
    if (archive->ranks.backend.rank == 0 && team_has_load(status))
        failure_keep(&status->first, catalog_write_index(&summary, &archive->files, &archive->head,
                                                         archive->options.durable));
    bool is_named =
        archive->ranks.backend.rank == 0 && archive->options.collective && team_has_load(status);
    team_broadcast(&archive->ranks, status, NULL, 0);
    /* Readers can still find what cannot be stored now, so the trace is no less complete. */
    if (is_named)
        SHELTERED_VOID(names_complete, &archive->files, &archive->head, &summary.definitions,
                       archive->options.durable);
    catalog_free(&summary);
}

static tarc_status report(team_status *status)
{
    failure *first = &status->first;
    if (first->status != TARC_OK && status->dropped > 0) {
        tarc_set_error(TARC_OK, 0, "%" PRIu64 " event%s dropped: %s", status->dropped,
                       status->dropped == 1 ? " was" : "s were", first->message);
        memcpy(first->message, tarc_error_message(), sizeof first->message);
    }
    return failure_raise(first);
}

static void end_streams(tarc_archive *archive)
{
    parking_close(archive);
    thread_unbind_all(archive);
    while (archive->open_writers)
        writer_finish(archive->open_writers);
    free_encoders(archive);
}

static __attribute__((noinline)) tarc_status close_archive(tarc_archive *archive)
{
    int saved_errno = errno;
    SHELTERED_VOID(end_streams, archive);
    if (archive->syncs_clocks)
        archive_note(archive, archive_sync_clocks(&archive->ranks, archive));
    SHELTERED_VOID(end_part, archive);

    team_status status = {.first = archive->first_failure, .dropped = archive->dropped};
    if (archive->writes_index)
        merge_index(archive, &status);
    team_release(&archive->ranks);
    archive_free(archive);
    descriptor_unreserve();
    errno = saved_errno;
    return report(&status);
}

/* As in tarc_open(), ranks talk to each other outside the shelter. */
tarc_status tarc_close(tarc_archive *archive)
{
    if (!archive)
        return TARC_OK;
    TRY(archive_check(archive));
    return archive->options.collective ? close_archive(archive) : SHELTERED(close_archive, archive);
}
