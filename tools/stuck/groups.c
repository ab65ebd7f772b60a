#include "groups.h"

#include "common/names.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* With more groups than this, peers are tried as offsets: "from rank-1". */
enum { MANY_GROUPS = 16, MOST_WAITS_SHOWN = 6 };

typedef struct writer {
    const tarc_reader *reader;
    const tarc_thread *thread;
    bool relative;
    FILE *stream;
} writer;

static void write_name(const writer *self, const char *before, tarc_space space, uint64_t id)
{
    char *name = name_or_number(self->reader, space, id);
    (void)fprintf(self->stream, "%s%s", before, name);
    free(name);
}

static void write_peer(const writer *self, const tarc_waits_for_fields *wait)
{
    const tarc_location_info *own = self->thread->place->info;
    uint64_t peer = tarc_world_rank_of_peer(self->reader, own, wait->communicator, wait->peer);
    if (wait->peer == TARC_NO_RANK) {
        (void)fputs("any rank", self->stream);
    } else if (peer == TARC_NO_WORLD_RANK) {
        (void)fprintf(self->stream, "member %" PRIu32 " (not in the archive)", wait->peer);
    } else if (peer >> 32 != own->world) {
        (void)fprintf(self->stream, "%" PRIu32 " of world %" PRIu64, (uint32_t)peer, peer >> 32);
    } else if (self->relative) {
        (void)fprintf(self->stream, "rank%+" PRId64, (int64_t)(uint32_t)peer - own->rank);
    } else {
        (void)fprintf(self->stream, "%" PRIu32, (uint32_t)peer);
    }
}

/* NULL for a call that waits for a request, and so is not itself what it waits for. */
static const char *blocking_call_name(const tarc_reader *reader, tarc_id call)
{
    bool requests = tarc_region_classes(reader, call) & TARC_REGION_REQUESTS;
    return requests ? NULL : tarc_reader_name(reader, TARC_SPACE_REGION, call);
}

char *collective_text(const tarc_reader *reader, const tarc_waits_for_fields *wait, tarc_id call)
{
    enum { OPERATION_FIELD = 4 };
    const char *name = blocking_call_name(reader, call);
    char *communicator = name_or_number(reader, TARC_SPACE_COMM, wait->communicator);
    char *text = format_text(
        "collective %" PRIu64 " (%s) on %s", wait->ordinal + 1,
        name ? name : enumerator_name(TARC_EVENT_WAITS_FOR, OPERATION_FIELD, wait->collective_op),
        communicator);
    free(communicator);
    return text;
}

static void write_collective(const writer *self, const tarc_waits_for_fields *wait)
{
    if (blocking_call_name(self->reader, self->thread->call)) {
        (void)fprintf(self->stream, "as collective %" PRIu64, wait->ordinal + 1);
        return write_name(self, " on ", TARC_SPACE_COMM, wait->communicator);
    }
    char *text = collective_text(self->reader, wait, TARC_NO_ID);
    (void)fprintf(self->stream, "for %s", text);
    free(text);
}

static void write_wait(const writer *self, const tarc_waits_for_fields *wait)
{
    if (wait->reason == TARC_WAIT_REASON_COLLECTIVE)
        return write_collective(self, wait);
    bool is_window = wait->reason == TARC_WAIT_REASON_WINDOW;
    (void)fputs(is_window                               ? "for a window of "
                : wait->reason == TARC_WAIT_REASON_SEND ? "to "
                                                        : "from ",
                self->stream);
    write_peer(self, wait);
    if (!is_window && wait->tag == TARC_NO_RANK)
        (void)fputs(", any tag", self->stream);
    else if (!is_window)
        (void)fprintf(self->stream, ", tag %" PRIu32, wait->tag);
    write_name(self, ", on ", TARC_SPACE_COMM, wait->communicator);
}

static tarc_site shown_site(const tarc_reader *reader, const tarc_thread *thread)
{
    tarc_site site = tarc_site_of(reader, thread->state == TARC_THREAD_FINISHED ? 0 : thread->site);
    return (tarc_site){site.caller ? site.caller : "", site.file, site.file ? site.line : 0};
}

static void write_state(const writer *self)
{
    const tarc_thread *thread = self->thread;
    if (thread->state == TARC_THREAD_FINISHED)
        (void)fputs("finished", self->stream);
    else if (thread->call != TARC_NO_ID)
        write_name(self, thread->state == TARC_THREAD_POLLING ? "polling with " : "in ",
                   TARC_SPACE_REGION, thread->call);
    else if (thread->state == TARC_THREAD_WAITING)
        (void)fputs("in a call", self->stream);
    else if (thread->last_call != TARC_NO_ID)
        write_name(self, "outside any traced call, after ", TARC_SPACE_REGION, thread->last_call);
    else
        (void)fputs("outside any traced call", self->stream);
    tarc_site site = shown_site(self->reader, thread);
    if (site.line > 0)
        (void)fprintf(self->stream, " at %s:%" PRIu32, basename(site.file), site.line);
    for (size_t i = 0; i < thread->waits.count && i < MOST_WAITS_SHOWN; i++) {
        (void)fputs(i == 0 ? " " : thread->any_will_do ? "; or " : "; and ", self->stream);
        write_wait(self, &thread->waits.at[i]);
    }
    if (thread->waits.count > MOST_WAITS_SHOWN)
        (void)fprintf(self->stream, "; and %zu more", thread->waits.count - MOST_WAITS_SHOWN);
}

static void write_stack(const writer *self)
{
    for (size_t i = 0; i < self->thread->stack.count; i++)
        write_name(self, i ? " > " : "", TARC_SPACE_REGION, self->thread->stack.at[i].region);
}

static void write_thread(const writer *self)
{
    if (!self->thread->alone)
        write_name(self, "", TARC_SPACE_LOCATION, self->thread->place->info->id);
}

static char *written(void (*write)(const writer *), writer writer)
{
    text_buffer text;
    writer.stream = text_begin(&text);
    write(&writer);
    return text_end(&text);
}

double seconds_since(const tarc_reader *reader, const tarc_thread *thread, uint64_t time)
{
    if (time == TARC_NO_TIME)
        return NAN;
    return ticks_to_seconds(tarc_reader_summary(reader),
                            thread->until > time ? thread->until - time : 0);
}

double longest_delay(const tarc_reader *reader)
{
    uint64_t longest = 0;
    const tarc_process_info *process;
    for (size_t i = 0; (process = tarc_reader_process(reader, i)); i++)
        longest = process->delay_ns > longest ? process->delay_ns : longest;
    return (double)longest / 1e9;
}

static group group_of_one(const tarc_reader *reader, const tarc_thread *thread, bool relative)
{
    writer writer = {reader, thread, relative, NULL};
    double seconds = seconds_since(reader, thread, thread->since);
    group alone = {.thread = written(write_thread, writer),
                   .state = written(write_state, writer),
                   .stack = written(write_stack, writer),
                   .caller = shown_site(reader, thread).caller,
                   .example = thread,
                   .least_seconds = seconds,
                   .most_seconds = seconds};
    uint64_t rank = TARC_WORLD_RANK(thread->place->info->world, thread->place->info->rank);
    APPEND(alone.ranks, (tarc_range){rank, rank});
    return alone;
}

static tarc_key likeness(const group *group)
{
    const tarc_thread *thread = group->example;
    tarc_key key = key_of_four(thread->place->info->world, thread->state, thread->process,
                               thread->by_wall_clock);
    key = tarc_key_derive(key, group->thread, strlen(group->thread));
    key = tarc_key_derive(key, group->state, strlen(group->state));
    key = tarc_key_derive(key, group->caller, strlen(group->caller));
    return tarc_key_derive(key, group->stack, strlen(group->stack));
}

static void group_free(group *group)
{
    free(group->ranks.at);
    free(group->thread);
    free(group->state);
    free(group->stack);
}

static void join(group_list *groups, key_map *indices, group one)
{
    map_entry *index = map_insert(indices, likeness(&one));
    if (index->number == 0)
        index->number = groups->count + 1;
    if (index->number > groups->count) {
        APPEND(*groups, one);
        return;
    }
    group *known = &groups->at[index->number - 1];
    APPEND(known->ranks, one.ranks.at[0]);
    known->least_seconds = fmin(known->least_seconds, one.least_seconds);
    known->most_seconds = fmax(known->most_seconds, one.most_seconds);
    if (one.example->at_least)
        known->example = one.example;
    group_free(&one);
}

static bool is_alone(group *group)
{
    ranges_tidy(&group->ranks);
    return ranges_size(&group->ranks) == 1;
}

/* In a ring or a stencil every rank has peers of its own, but the same offsets. */
static group_list join_by_offsets(const tarc_reader *reader, group_list plain)
{
    group_list groups = {0};
    key_map indices = {0};
    for (size_t i = 0; i < plain.count; i++) {
        if (!is_alone(&plain.at[i])) {
            APPEND(groups, plain.at[i]);
            continue;
        }
        join(&groups, &indices, group_of_one(reader, plain.at[i].example, true));
        group_free(&plain.at[i]);
    }
    for (size_t i = 0; i < groups.count; i++) {
        group *group = &groups.at[i];
        if (!is_alone(group))
            continue;
        free(group->state);
        group->state = written(write_state, (writer){reader, group->example, false, NULL});
    }
    key_map_free(&indices);
    free(plain.at);
    return groups;
}

static int by_lowest_rank(const void *left, const void *right)
{
    const group *a = left, *b = right;
    ORDER(a->ranks.at[0].first, b->ranks.at[0].first);
    ORDER(a->example->place->slot, b->example->place->slot);
    return 0;
}

group_list group_threads(const tarc_reader *reader, const tarc_diagnosis *diagnosis)
{
    group_list groups = {0};
    key_map indices = {0};
    for (size_t i = 0; i < diagnosis->threads.count; i++)
        join(&groups, &indices, group_of_one(reader, diagnosis->threads.at[i], false));
    key_map_free(&indices);
    if (groups.count > MANY_GROUPS)
        groups = join_by_offsets(reader, groups);
    for (size_t i = 0; i < groups.count; i++)
        ranges_tidy(&groups.at[i].ranks);
    SORT(groups, by_lowest_rank);
    return groups;
}

void groups_free(group_list *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        group_free(&groups->at[i]);
    free(groups->at);
}
