#include "findings.h"

#include "analysis/matching.h"
#include "common/input.h"
#include "common/memory.h"
#include "common/names.h"
#include "common/progress.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>

/* Counts one, and returns the example for the caller to describe if it is among the earliest. */
static example *count(findings *all, finding_kind kind, const place *place, uint64_t time)
{
    finding *found = &all->of_kind[kind];
    found->count++;
    if (found->example_count < MOST_EXAMPLES)
        found->example_count++;
    else if (time < found->examples[MOST_EXAMPLES - 1].time)
        free(found->examples[MOST_EXAMPLES - 1].text);
    else
        return NULL;
    size_t slot = found->example_count - 1;
    for (; slot > 0 && found->examples[slot - 1].time > time; slot--)
        found->examples[slot] = found->examples[slot - 1];
    found->examples[slot] = (example){place->info, time, NULL};
    return &found->examples[slot];
}

static short_text gap(const findings *all, uint64_t ticks)
{
    return human_seconds(ticks_to_seconds(tarc_reader_summary(all->reader), ticks));
}

static void on_unbalanced(void *context, const place *place, imbalance what, tarc_id region,
                          uint64_t time)
{
    findings *all = context;
    example *example =
        count(all, what == NEVER_LEFT ? UNMATCHED_ENTERS : UNMATCHED_LEAVES, place, time);
    if (example)
        example->text = name_or_number(all->reader, TARC_SPACE_REGION, region);
}

static void describe_message(const findings *all, example *example, const message_end *end,
                             const char *direction, const char *remark)
{
    if (!example)
        return;
    char *communicator = name_or_number(all->reader, TARC_SPACE_COMM, end->communicator);
    example->text =
        format_text("%s %s rank %" PRIu32 " of %s, tag %" PRIu32 "%s", human_bytes(end->bytes).text,
                    direction, end->peer_rank, communicator, end->tag,
                    end->peer ? remark : "; the archive does not have that rank");
    free(communicator);
}

static void on_message(void *context, const message_end *send, const message_end *receive)
{
    findings *all = context;
    if (!send || !receive) {
        const message_end *end = send ? send : receive;
        finding_kind kind = send ? UNMATCHED_SENDS : UNMATCHED_RECEIVES;
        describe_message(all, count(all, kind, end->place, end->time), end, send ? "to" : "from",
                         "");
        return;
    }
    all->messages++;
    if (receive->time >= send->time)
        return;
    example *example = count(all, REVERSED_MESSAGES, receive->place, receive->time);
    if (example) {
        char *remark = format_text(", sent %s later", gap(all, send->time - receive->time).text);
        describe_message(all, example, receive, "from", remark);
        free(remark);
    }
}

typedef struct position {
    uint64_t events, time;
} position;

static void on_step_back(findings *all, const place *place, position before, uint64_t time)
{
    example *example = count(all, TIME_STEPS_BACK, place, time);
    if (example)
        example->text =
            format_text("event %" PRIu64 " has the time %" PRIu64 ", after %" PRIu64 " (%s back)",
                        before.events + 1, time, before.time, gap(all, before.time - time).text);
}

static void check_reference(findings *all, const place *place, const tarc_event *event,
                            tarc_space space, uint64_t id)
{
    if (space == TARC_SPACE_NONE || tarc_reader_find(all->reader, space, id) ||
        id == tarc_space_undefined(space))
        return;
    example *example = count(all, UNDEFINED_REFERENCES, place, event->time);
    if (example)
        example->text =
            format_text("%s has %s %" PRIu64, tarc_reader_kind(all->reader, event->kind)->name,
                        tarc_space_name(space), id);
}

static void check_references(findings *all, const place *place, const tarc_event *event)
{
    const tarc_kind *kind = tarc_reader_kind(all->reader, event->kind);
    size_t values = kind->field_count + (size_t)kind->item_width * event->item_count;
    for (size_t i = 0; i < values; i++) {
        tarc_value value = tarc_value_at(kind, event->fields, event->items, i);
        check_reference(all, place, event, value.space, value.bits);
    }
    for (size_t i = 0; i < event->attribute_count; i++) {
        tarc_value value = tarc_attribute_value(&event->attributes[i]);
        check_reference(all, place, event, TARC_SPACE_ATTRIBUTE, event->attributes[i].id);
        check_reference(all, place, event, value.space, value.bits);
    }
}

int find_in_events(findings *findings, tarc_reader *reader)
{
    findings->reader = reader;
    tarc_cursor *cursor = NULL;
    if (tarc_cursor_open(reader, NULL, 0, 0, &cursor) != TARC_OK)
        return failure("%s", tarc_error_message());
    topology *topology = topology_new(reader);
    stacks *stacks =
        stacks_new(topology, (stack_callbacks){.context = findings, .unbalanced = on_unbalanced});
    matcher *matcher = matcher_new(topology, NULL, on_message, findings);
    position *positions = allocate(topology->place_count, sizeof *positions);
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        const place *place = place_of(topology, event->location);
        position *latest = &positions[place->index];
        if (event->time < latest->time)
            on_step_back(findings, place, *latest, event->time);
        *latest = (position){latest->events + 1, event->time};
        check_references(findings, place, event);
        stacks_feed(stacks, place, event);
        matcher_feed(matcher, place, event);
        if (++findings->events % PROGRESS_STEP == 0)
            progress_update("verifying", findings->events, tarc_reader_summary(reader)->events);
    }
    findings->open_receives = matcher_finish(matcher);
    stacks_finish(stacks);
    free(positions);
    topology_free(topology);
    return finish_cursor(cursor);
}

void findings_free(findings *findings)
{
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        for (size_t i = 0; i < findings->of_kind[kind].example_count; i++)
            free(findings->of_kind[kind].examples[i].text);
}
