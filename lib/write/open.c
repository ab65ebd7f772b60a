/* tarc_open(): the root makes the archive, each rank its own part, and all agree on the result. */
#include "base/host.h"
#include "base/process.h"
#include "base/threads.h"
#include "coll/rendezvous.h"
#include "coll/sync.h"
#include "write/archive.h"
#include "write/durability.h"
#include "write/enlist.h"
#include "write/identity.h"
#include "write/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A later field in that padding would look to tarc_open_sized() like one that old programs set. */
_Static_assert(sizeof(tarc_options) == offsetof(tarc_options, continued) + sizeof(void *),
               "the options do not end in padding");

/* Long enough to know the counter's rate to 0.1%, should the process die before its next point. */
enum { FIRST_CALIBRATION_NANOSECONDS = 50000 };

/* What the root tells everyone. */
typedef struct {
    tarc_key uuid, world;
    uint64_t domain, epoch, syncs_clocks;
    char job[MAX_JOB_BYTES];
    char path[PATH_MAX];
} welcome;

typedef struct {
    tarc_options options;
    identity self;
    team ranks;
    team_status status;
    welcome news;
    anchor head;
    bool created, root_is_elsewhere;
    tarc_archive *archive;
} opening;

static bool going_well(const opening *state)
{
    return state->status.first.status == TARC_OK;
}

static tarc_key derive_from_text(tarc_key parent, const char *text)
{
    return tarc_key_derive(parent, text, strlen(text));
}

/* Processes that open on their own are of one world if they state the same job, world and size.
 * With a job's name that holds even across archives, which is how a merge joins them again. */
static tarc_key world_key(const tarc_options *options, tarc_key uuid)
{
    const tarc_archive *earlier = options->continued;
    if (options->collective && earlier && earlier->statement.size == options->size)
        return earlier->info.world; /* its ranks may have defined communicators */
    if (options->collective || options->size == 0)
        return random_key();
    tarc_key job = *options->job   ? derive_from_text((tarc_key){0}, options->job)
                   : options->join ? uuid
                                   : (tarc_key){0};
    return tarc_key_derive(derive_from_text(job, options->world), &options->size,
                           sizeof options->size);
}

static tarc_status create(const char *path, uint64_t flags, opening *state)
{
    store files;
    tarc_status status = store_locate(&files, path, NULL);
    if (status == TARC_OK) {
        memcpy(state->news.path, files.path, strlen(files.path));
        status = store_create(&files, &state->options, flags, &state->head, &state->created);
    }
    store_free(&files);
    return status;
}

static tarc_status open_as_root(opening *state, const char *path)
{
    const tarc_options *options = &state->options;
    welcome *news = &state->news;
    /* A process that writes one rank of many into an archive of its own leaves nobody missing. */
    bool alone = !options->collective && !options->join;
    TRY(create(path, alone && options->size > 1 ? ARCHIVE_FINAL : 0, state));
    news->uuid = state->head.statement.uuid;
    news->world = world_key(options, news->uuid);
    news->domain = clock_domain();
    news->epoch = clock_epoch();
    /* A message in a file takes longer, and less evenly, than the nodes' wall clocks differ. */
    news->syncs_clocks = options->clock != TARC_CLOCK_CALLER && !options->rendezvous;
    memcpy(news->job, options->job, strlen(options->job));
    return TARC_OK;
}

static tarc_status make_handle(opening *state)
{
    static atomic_uint_least64_t handles;
    tarc_archive *archive = state->archive = calloc(1, sizeof *archive);
    if (!archive)
        return fail_memory();
    const tarc_options *options = &state->options;
    const welcome *news = &state->news;
    pthread_mutex_init(&archive->lock, NULL);
    pthread_mutex_init(&archive->parked.lock, NULL);
    archive->options = *options;
    archive->serial = atomic_fetch_add(&handles, 1) + 1;
    archive->likely_rank =
        options->auxiliary && state->self.launch.launcher ? state->self.launch.rank : options->rank;
    archive->syncs_clocks = news->syncs_clocks;
    archive->writes_index = options->collective || !options->join;
    TRY(store_locate(&archive->files, news->path, options->stage));
    archive->info = (tarc_archive_info){.path = archive->files.path,
                                        .job = strdup(news->job),
                                        .rank = options->rank,
                                        .size = options->size > 0 ? options->size : 1,
                                        .world = news->world,
                                        .process = random_key()};
    archive->statement = (part_statement){
        .id = archive->info.process,
        .archive = news->uuid,
        .world = news->world,
        .rank = options->rank,
        .size = options->size,
        .flags =
            (options->caller_ids ? PART_CALLER_IDS : 0) | (options->auxiliary ? PART_AUXILIARY : 0),
        .pid = (uint64_t)getpid(),
        .opened = clock_realtime(),
        .clock = options->clock,
        .ticks_per_second = options->ticks_per_second,
        .domain = state->ranks.backend.rank == 0 ? news->domain : clock_domain(),
        .reference_domain = news->domain,
        .reference_epoch = news->epoch,
    };
    process_facts own;
    archive->statement.pid_space = process_space(archive->statement.domain, &own);
    archive->statement.started = own.started;
    if (!archive->info.job)
        return fail_memory();
    return archive_take_slot(archive, &archive->failed_writer);
}

/* The counter's rate is only an estimate, so its unit is a power of two: processes on one host then
 * round alike, and no message between them turns around. */
static uint64_t cycles_within(const tarc_archive *archive, uint64_t nanoseconds)
{
    uint64_t cycles, now, unit = 1;
    clock_sample(&cycles, &now);
    __uint128_t most = (__uint128_t)nanoseconds * (cycles - archive->first_calibration) /
                       (now - archive->first_calibration_ns);
    while (unit < UINT64_MAX / 2 && unit <= most / 2)
        unit *= 2;
    return unit;
}

static void set_precision(tarc_archive *archive)
{
    const tarc_options *options = &archive->options;
    if (options->precision_ns == 0)
        return;
    __uint128_t ticks = options->clock == TARC_CLOCK_CYCLES
                            ? cycles_within(archive, options->precision_ns)
                            : (__uint128_t)options->precision_ns * options->ticks_per_second /
                                  NANOSECONDS_PER_SECOND;
    archive->time_unit = ticks < UINT64_MAX ? (uint64_t)ticks : UINT64_MAX;
    char text[sizeof "18446744073709551615"];
    (void)snprintf(text, sizeof text, "%" PRIu64, options->precision_ns);
    tarc_set_property(archive, "TARC::PRECISION_NS", text);
}

static tarc_status place_stage(tarc_archive *archive, const tarc_options *options)
{
    stage *buffers = &archive->buffers;
    TRY(stage_open(buffers, &archive->files, &archive->place, options,
                   journal_buffer_size(options->effort)));
    archive->info.warning = buffers->warning;
    if (buffers->in_memory || archive->files.stages)
        archive->statement.flags |=
            buffers->in_memory ? PART_STAGE_IN_MEMORY : PART_STAGE_ELSEWHERE;
    return syncer_make(buffers, options, &archive->statement, &archive->syncing);
}

static tarc_status make_part(opening *state)
{
    TRY(make_handle(state));
    tarc_archive *archive = state->archive;
    if (state->root_is_elsewhere)
        TRY(store_await(&archive->files, state->news.uuid));
    TRY(store_create_part(&archive->files, archive->likely_rank, archive->info.process,
                          &archive->place));
    TRY(store_hold(&archive->files));
    if (archive->options.files == TARC_FILES_PROCESS && archive->options.keep_last_bytes == 0)
        TRY(store_share_file(&archive->place));
    archive->place.in_segments = archive->options.keep_last_bytes > 0;
    archive->statement.flags |= archive->place.in_segments ? PART_IN_SEGMENTS : 0;
    TRY(place_stage(archive, &state->options));
    char host[HOST_NAME_BYTES];
    host_name(host);
    bytes first = {0};
    statement_put(&first, STATEMENT(STATEMENT_PART, &archive->statement),
                  (const char *[]){host, archive->files.stages}, archive->files.stages ? 2 : 1);
    tarc_status status = journal_open(&archive->journal, &archive->place, &archive->buffers,
                                      archive->options.effort, &first);
    bytes_free(&first);
    TRY(status);
    if (*state->self.disagreement && state->options.join)
        TRY(tarc_set_property(archive, "launcher_disagrees", state->self.disagreement));
    if (archive->options.clock == TARC_CLOCK_CYCLES) {
        archive_calibrate(archive, true);
        uint64_t start = clock_monotonic(NULL);
        while (clock_monotonic(NULL) - start < FIRST_CALIBRATION_NANOSECONDS)
            continue;
        archive_calibrate(archive, true);
    }
    set_precision(archive);
    /* Now, as the C library allocates for a new thread. */
    if (archive->options.helper_thread)
        archive->helper = helper_start();
    if (archive->place.in_segments)
        NEED(archive->tail = tail_new(&archive->place, &archive->options, archive->time_unit));
    TRY(failure_raise(&archive->first_failure));
    archive->parked.is_open = archive->syncing && archive->options.sync_ns == 0;
    return syncer_start(archive->syncing, archive->journal.buffer, parking_clear, archive);
}

tarc_status archive_sync_clocks(team *ranks, tarc_archive *archive)
{
    clock_point point;
    TRY(team_sync_clocks(ranks, archive ? archive->statement.domain : 0, &point));
    if (!archive || archive->statement.domain == archive->statement.reference_domain)
        return TARC_OK;
    return archive_journal(archive, &STATEMENT(STATEMENT_SYNC, &point));
}

/* Leaves nothing behind, so that the same path can be tried again. */
static void undo(opening *state)
{
    tarc_archive *archive = state->archive;
    if (archive) {
        syncer_stop(archive->syncing, false);
        journal_close(&archive->journal);
        stage_close(&archive->buffers, false);
        store_free_part(&archive->place);
        if (archive->place.archive)
            store_remove_part(&archive->place);
        archive_free(archive);
        state->archive = NULL;
    }
    team_status ignored = {0};
    team_gather(&state->ranks, &ignored, NULL);
    if (state->created && !state->options.join)
        tarc_remove(state->news.path);
    team_broadcast(&state->ranks, &ignored, NULL, 0);
}

/* Nothing changes until all ranks have agreed. */
static void continue_together(opening *state)
{
    const welcome *news = &state->news;
    failure *first = &state->status.first;
    enlistment terms = {news->world, news->domain, news->epoch, .syncs_clocks = news->syncs_clocks};
    failure_keep(first, enlistment_check(&state->options, news->uuid));
    if (news->syncs_clocks)
        failure_keep(first, team_sync_clocks(&state->ranks, clock_domain(), &terms.offset));
    team_gather(&state->ranks, &state->status, NULL);
    team_broadcast(&state->ranks, &state->status, NULL, 0);
    if (!going_well(state)) {
        undo(state);
        return;
    }
    enlistment_apply(&state->options, &terms);
    state->archive = state->options.continued;
    anchor_free(&state->archive->head);
    descriptor_unreserve(); /* it has its share already */
}

static void open_together(opening *state, const char *path)
{
    failure *first = &state->status.first;
    team_gather(&state->ranks, &state->status, NULL);
    if (state->ranks.backend.rank == 0 && going_well(state))
        failure_keep(first, open_as_root(state, path));
    team_broadcast(&state->ranks, &state->status, &state->news, sizeof state->news);
    if (!going_well(state))
        return;
    if (state->options.continued) {
        continue_together(state);
        return;
    }
    state->root_is_elsewhere =
        state->ranks.backend.rank != 0 && state->news.domain != clock_domain();
    if (state->options.rendezvous) {
        state->news.domain = clock_domain();
        state->news.epoch = clock_epoch();
    }
    failure_keep(first, SHELTERED(make_part, state));
    if (state->news.syncs_clocks)
        failure_keep(first,
                     archive_sync_clocks(&state->ranks, going_well(state) ? state->archive : NULL));
    team_gather(&state->ranks, &state->status, NULL);
    team_broadcast(&state->ranks, &state->status, NULL, 0);
    if (!going_well(state))
        undo(state);
}

/* Without a usable back end a rank cannot even tell the others that it failed. */
static tarc_status take_backend(const tarc_collective *given, team *ranks)
{
    ranks->backend = given ? *given : (tarc_collective){.size = 1};
    if (ranks->backend.rank >= ranks->backend.size || ranks->backend.size > TARC_MAX_RANKS)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "the collective's rank %u of %u is not possible (at most %u ranks)",
                              ranks->backend.rank, ranks->backend.size, TARC_MAX_RANKS);
    if (ranks->backend.size > 1 && !(ranks->backend.send && ranks->backend.receive))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the collective lacks send or receive");
    return TARC_OK;
}

/* A rank with a bad setting still takes part if it can, so that the others hear of it. */
static bool prepare(opening *state, const char *path)
{
    tarc_options *options = &state->options;
    failure *first = &state->status.first;
    tarc_status usable = take_backend(options->collective, &state->ranks);
    if (usable == TARC_OK)
        usable = identity_complete(&state->self, options);
    failure_keep(first, usable);
    failure_keep(first, settings_complete(options));
    if (usable != TARC_OK || !meets_in_files(options))
        return usable == TARC_OK;
    if (options->rank >= options->size || options->size > TARC_MAX_RANKS)
        return false;
    usable = rendezvous_begin(path, options, &state->ranks.backend);
    failure_keep(first, usable);
    options->collective = &state->ranks.backend;
    return usable == TARC_OK;
}

static __attribute__((noinline)) tarc_status open_archive(const char *path,
                                                          const tarc_options *options,
                                                          size_t options_size,
                                                          tarc_archive **archive)
{
    int saved_errno = errno;
    opening state = {0};
    failure *first = &state.status.first;
    descriptor_reserve();
    failure_keep(first, take_options(&state.options, sizeof state.options, options, options_size));
    if (!archive)
        failure_keep(first, tarc_set_error(TARC_ERROR_ARGUMENT, 0, "no place for the handle"));
    if (prepare(&state, path))
        open_together(&state, path);
    identity_explain(&state.self, &state.options, first);
    if (state.archive) {
        if (meets_in_files(&state.options))
            rendezvous_adjourn(&state.ranks.backend);
        state.archive->ranks = state.ranks;
        state.archive->head = state.head;
    } else {
        anchor_free(&state.head);
        team_release(&state.ranks);
        descriptor_unreserve();
    }
    if (archive)
        *archive = state.archive;
    errno = saved_errno;
    return failure_raise(first);
}

/* A back end is the program's code, and a wait for other ranks must not keep out Ctrl-C. */
tarc_status tarc_open_sized(const char *path, const tarc_options *options, size_t options_size,
                            tarc_archive **archive)
{
    tarc_options given = {0};
    if (options)
        give_result(&given, sizeof given, options, options_size);
    return given.collective || given.rendezvous
               ? open_archive(path, options, options_size, archive)
               : SHELTERED(open_archive, path, options, options_size, archive);
}

void tarc_private_stand_by(const char *path)
{
    tarc_options options = {0};
    store files = {0};
    if (settings_complete(&options) == TARC_OK && store_locate(&files, path, NULL) == TARC_OK)
        threads_stand_by(options.helper_thread + syncer_is_needed(&files, &options));
    store_free(&files);
}

tarc_status tarc_create(const char *path, const char *job, const char *creator)
{
    opening state = {.options = {.job = job, .creator = creator}};
    TRY(settings_complete(&state.options));
    tarc_status status = create(path, 0, &state);
    anchor_free(&state.head);
    return status;
}
