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
    uint64_t *latest = &self->latest_times[place->slot];
    if (event->time < *latest)
        count(
            self, TARC_FINDING_STEP_BACK,
            (tarc_finding){place, event->time, *latest, .number = self->pass.events[place->slot]});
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

static tarc_status check(verifier *self, const tarc_analysis *analysis)
{
    NEED(self->found && self->latest_times);
    TRY(pass_open(&self->pass, analysis, "verifying"));
    TRY(pass_read(&self->pass));
    TRY(pass_finish(&self->pass));
    const postings *requests = &self->pass.postings;
    if (requests->receives_posted > requests->receives_ended)
        self->found->totals.open_receives = requests->receives_posted - requests->receives_ended;
    return TARC_OK;
}

tarc_status tarc_verify(const tarc_analysis *analysis, tarc_findings **result)
{
    *result = NULL;
    TRY(require_analysis(analysis));
    verifier self = {calloc(1, sizeof(findings)), analysis->reader,
                     .pass.visitor = {&self, .event = take_event, .unbalanced = take_unbalanced,
                                      .message = take_message, .span_end = take_span},
                     .latest_times = calloc(analysis->place_count + 1, sizeof(uint64_t))};
    tarc_status status = check(&self, analysis);
    pass_free(&self.pass);
    key_map_free(&self.strays);
    free(self.latest_times);
    *result = status == TARC_OK ? &self.found->totals : NULL;
    if (status != TARC_OK)
        free(self.found);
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
