#include "analysis/crew.h"
#include "analysis/pass.h"

enum { FINDING_KINDS = TARC_FINDING_UNMATCHED_SPAN_END + 1, MOST_EXAMPLES = 5 };

typedef struct {
    tarc_findings totals;
    uint64_t counts[FINDING_KINDS];
    tarc_finding examples[FINDING_KINDS][MOST_EXAMPLES]; /* the earliest, in order */
} findings;

typedef struct {
    findings *found;
    const tarc_reader *reader;
    pass pass;
    uint64_t *latest_times; /* by slot */
    key_map strays;         /* by process, region and side: how many, and the slot of the latest */
    crew_member *member;
} verifier;

static void count(const verifier *self, tarc_finding_kind kind, tarc_finding finding)
{
    tarc_finding *examples = self->found->examples[kind];
    uint64_t before = self->found->counts[kind]++;
    if (before >= MOST_EXAMPLES && finding.time >= examples[MOST_EXAMPLES - 1].time)
        return;
    size_t slot = before < MOST_EXAMPLES ? before : MOST_EXAMPLES - 1;
    for (; slot > 0 && examples[slot - 1].time > finding.time; slot--)
        examples[slot] = examples[slot - 1];
    examples[slot] = finding;
}

static tarc_status take_unbalanced(void *context, const tarc_place *place, tarc_id region,
                                   uint64_t time, bool entered)
{
    static const uint64_t ONE = (uint64_t)1 << 32;
    verifier *self = context;
    count(self, entered ? TARC_FINDING_UNMATCHED_ENTER : TARC_FINDING_UNMATCHED_LEAVE,
          (tarc_finding){place, time, .space = TARC_SPACE_REGION, .id = region});
    map_entry *other =
        key_map_find(&self->strays, key_of_four(place->process, region, !entered, 0));
    if (other && other->number >= ONE && (uint32_t)other->number != place->slot) {
        other->number -= ONE;
        self->found->totals.moved_calls++;
        return TARC_OK;
    }
    map_entry *own = key_map_insert(&self->strays, key_of_four(place->process, region, entered, 0));
    NEED(own);
    own->number = (own->number / ONE + 1) * ONE + place->slot;
    return TARC_OK;
}

static tarc_status take_span(void *context, tarc_span_info *span)
{
    if (!span->began_on || !span->ended_on)
        count(context,
              span->began_on ? TARC_FINDING_UNMATCHED_SPAN_BEGIN : TARC_FINDING_UNMATCHED_SPAN_END,
              (tarc_finding){span->began_on ? span->began_on : span->ended_on, span->begin,
                             .space = TARC_SPACE_REGION, .id = span->region});
    return TARC_OK;
}

static tarc_status take_message(void *context, const tarc_message_end *send,
                                const tarc_message_end *receive)
{
    const verifier *self = context;
    const tarc_message_end *end = receive ? receive : send;
    self->found->totals.messages += send && receive;
    if (!end || end->partner_dropped || (send && receive && receive->at.time >= send->at.time))
        return TARC_OK;
    count(self,
          !receive ? TARC_FINDING_UNMATCHED_SEND
          : !send  ? TARC_FINDING_UNMATCHED_RECEIVE
                   : TARC_FINDING_REVERSED_MESSAGE,
          (tarc_finding){end->at.place, end->at.time, send ? send->at.time : 0,
                         .space = TARC_SPACE_COMM, .id = end->communicator, .bytes = end->bytes,
                         .tag = end->tag, .peer_rank = end->peer_rank,
                         .peer_is_known = end->peer != NULL});
    return TARC_OK;
}

static void check_reference(const verifier *self, const tarc_place *place, const tarc_event *event,
                            tarc_space space, uint64_t id)
{
    if (space != TARC_SPACE_NONE && !tarc_reader_find(self->reader, space, id) &&
        id != tarc_space_undefined(space))
        count(self, TARC_FINDING_UNDEFINED_REFERENCE,
              (tarc_finding){place, event->time, .event_kind = event->kind, .space = space,
                             .id = id});
}

static tarc_status take_event(void *context, const tarc_place *place, const tarc_event *event)
{
    const verifier *self = context;
    size_t slot = place->slot - self->pass.stacks.extent.first_slot;
    uint64_t *latest = &self->latest_times[slot];
    if (event->time < *latest)
        count(self, TARC_FINDING_STEP_BACK,
              (tarc_finding){place, event->time, *latest, .number = self->pass.events[slot]});
    *latest = event->time;
    self->found->totals.events++;
    const tarc_kind *kind = tarc_reader_kind(self->reader, event->kind);
    size_t values = kind->field_count + (size_t)kind->item_width * event->item_count;
    for (size_t i = 0; i < values; i++) {
        tarc_value value = tarc_value_at(kind, event->fields, event->items, i);
        check_reference(self, place, event, value.space, value.bits);
    }
    for (size_t i = 0; i < event->attribute_count; i++) {
        tarc_value value = tarc_attribute_value(&event->attributes[i]);
        check_reference(self, place, event, TARC_SPACE_ATTRIBUTE, event->attributes[i].id);
        check_reference(self, place, event, value.space, value.bits);
    }
    return TARC_OK;
}

static tarc_status post_end(void *context, const tarc_message_end *end)
{
    return crew_post(((const verifier *)context)->member, 0, end, sizeof *end);
}

static tarc_status check(verifier *self, const tarc_analysis *analysis)
{
    NEED(self->found);
    TRY(pass_open(&self->pass, analysis, "verifying"));
    NEED(self->latest_times = calloc(self->pass.stacks.extent.slots + 1, sizeof(uint64_t)));
    TRY(pass_read(&self->pass));
    return pass_finish(&self->pass);
}

/* What the crew's members find on their own, and what their messages show. */
typedef struct {
    verifier whole;
    channels channels;
    findings *parts[MOST_MEMBERS];
    uint64_t receives_posted[MOST_MEMBERS], receives_ended[MOST_MEMBERS];
} inquiry;

static tarc_status check_part(void *context, crew_member *member, size_t number, extent extent,
                              const pace *pace)
{
    inquiry *all = context;
    verifier self = {all->parts[number] = calloc(1, sizeof(findings)), extent.analysis->reader,
                     .pass = {.visitor = {&self, extent.first_process, extent.processes,
                                          .event = take_event, .unbalanced = take_unbalanced,
                                          .message_end = post_end, .span_end = take_span},
                              .pace = pace},
                     .member = member};
    tarc_status status = check(&self, extent.analysis);
    all->receives_posted[number] = self.pass.postings.receives_posted;
    all->receives_ended[number] = self.pass.postings.receives_ended;
    pass_free(&self.pass);
    key_map_free(&self.strays);
    free(self.latest_times);
    return status;
}

static tarc_status join_end(void *context, unsigned type, const void *end)
{
    (void)type;
    return channels_add(&((inquiry *)context)->channels, end);
}

static void add_part(const verifier *whole, const findings *part)
{
    whole->found->totals.events += part->totals.events;
    whole->found->totals.moved_calls += part->totals.moved_calls;
    for (tarc_finding_kind kind = 0; (int)kind < FINDING_KINDS; kind++) {
        uint64_t shown = part->counts[kind] < MOST_EXAMPLES ? part->counts[kind] : MOST_EXAMPLES;
        for (size_t i = 0; i < shown; i++)
            count(whole, kind, part->examples[kind][i]);
        whole->found->counts[kind] += part->counts[kind] - shown;
    }
}

static tarc_status inquire(inquiry *all, const tarc_analysis *analysis)
{
    NEED(all->whole.found);
    TRY(crew_run(&(crew_job){analysis, check_part, join_end, all}));
    TRY(channels_finish(&all->channels));
    uint64_t posted = 0, ended = 0;
    for (size_t i = 0; i < MOST_MEMBERS && all->parts[i]; i++) {
        add_part(&all->whole, all->parts[i]);
        posted += all->receives_posted[i];
        ended += all->receives_ended[i];
    }
    all->whole.found->totals.open_receives = posted > ended ? posted - ended : 0;
    all->whole.found->totals.given_up = all->channels.given_up;
    return TARC_OK;
}

tarc_status tarc_verify(const tarc_analysis *analysis, tarc_findings **result)
{
    *result = NULL;
    TRY(require_analysis(analysis));
    inquiry all = {
        .whole = {.found = calloc(1, sizeof(findings))},
        .channels = {take_message, &all.whole, .most_waiting = most_in_flight(analysis)}};
    tarc_status status = inquire(&all, analysis);
    channels_free(&all.channels);
    for (size_t i = 0; i < MOST_MEMBERS; i++)
        free(all.parts[i]);
    *result = status == TARC_OK ? &all.whole.found->totals : NULL;
    if (status != TARC_OK)
        free(all.whole.found);
    return status;
}

void tarc_findings_free(tarc_findings *result)
{
    free(result);
}

uint64_t tarc_findings_count(const tarc_findings *result, tarc_finding_kind kind)
{
    return (unsigned)kind < FINDING_KINDS ? ((const findings *)result)->counts[kind] : 0;
}

const tarc_finding *tarc_findings_example(const tarc_findings *result, tarc_finding_kind kind,
                                          size_t index)
{
    bool exists = index < MOST_EXAMPLES && index < tarc_findings_count(result, kind);
    return exists ? &((const findings *)result)->examples[kind][index] : NULL;
}
