#include "flow.h"

#include "deliverers.h"
#include "otf2/drop_in/attributes.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

flow *flow_new(view *source, uint64_t *position)
{
    flow *self = calloc(1, sizeof *self);
    if (!self || !(self->list = OTF2_AttributeList_New())) {
        free(self);
        FAIL_MEMORY();
        return NULL;
    }
    self->source = source;
    self->position = position;
    self->knows_recent = !REAL(OTF2_Reader_Open, NULL) ||
                         find_real(&(real_function){.name = "OTF2_EvtWriter_MpiProbe"}, NULL);
    return self;
}

static void close_feed(feed *events)
{
    if (events->line)
        timeline_close(events->line);
    free(events->line);
    tarc_cursor_close(events->cursor);
}

void flow_empty(flow *self)
{
    for (size_t i = 0; i < self->feeds.count; i++)
        close_feed(&self->feeds.at[i]);
    self->feeds.count = 0;
    self->is_stale = self->overtaken = false;
    self->failure = OTF2_SUCCESS;
}

void flow_free(flow *self)
{
    if (!self)
        return;
    flow_empty(self);
    free(self->feeds.at);
    OTF2_AttributeList_Delete(self->list);
    free(self);
}

static void note_status(flow *self, tarc_status status)
{
    if (status != TARC_OK && self->failure == OTF2_SUCCESS)
        self->failure = FAIL_AS_TARC(status);
}

ALWAYS_INLINE bool advance(feed *events)
{
    const tarc_event *event = events->event = tarc_cursor_next(events->cursor);
    if (RARELY(!event))
        return false;
    events->time = RARELY(events->line) ? timeline_next(events->line, event->time) : event->time;
    return true;
}

static void end_feed(flow *self, feed *events)
{
    note_status(self, tarc_cursor_status(events->cursor));
    if (events->line)
        note_status(self, timeline_status(events->line));
    self->overtaken |= tarc_cursor_overtaken(events->cursor);
    close_feed(events);
}

static bool comes_first(const feed *left, const feed *right)
{
    return left->time != right->time ? left->time < right->time
                                     : left->event->location < right->event->location;
}

static void push(flow *self, feed events)
{
    feed *heap = self->feeds.at;
    size_t place = self->feeds.count++;
    for (; place > 0 && comes_first(&events, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = events;
}

static void settle_top(flow *self)
{
    feed *heap = self->feeds.at, top = heap[0];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < self->feeds.count; place = child) {
        child += child + 1 < self->feeds.count && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &top))
            break;
        heap[place] = heap[child];
    }
    heap[place] = top;
}

static void drop_top(flow *self)
{
    end_feed(self, &self->feeds.at[0]);
    self->feeds.at[0] = self->feeds.at[--self->feeds.count];
    settle_top(self);
}

static void start_feed(flow *self, feed events, tarc_status opening)
{
    if (opening == TARC_OK && !ARRAY_RESERVE(self->feeds, self->feeds.count + 1))
        opening = fail_memory();
    note_status(self, opening);
    if (opening != TARC_OK)
        close_feed(&events);
    else if (advance(&events))
        push(self, events);
    else
        end_feed(self, &events);
}

void flow_add_together(flow *self, const uint64_t *locations, size_t count, unsigned flags)
{
    feed events = {0};
    tarc_status status =
        tarc_cursor_open(self->source->archive, locations, count, flags, &events.cursor);
    start_feed(self, events, status);
}

static tarc_status open_feed(feed *events, tarc_reader *archive, const view_location *location,
                             unsigned flags, uint64_t skipped)
{
    TRY(tarc_cursor_open(archive, &location->id, 1, flags, &events->cursor));
    if (!location->steps_back)
        return skipped ? tarc_cursor_seek_tail(events->cursor, location->stored->events - skipped)
                       : TARC_OK;
    NEED(events->line = malloc(sizeof *events->line));
    TRY(timeline_open(events->line, archive, location->id));
    while (skipped > 0 && advance(events)) /* where an event moves depends on all before it */
        skipped--;
    return TARC_OK;
}

void flow_add(flow *self, const view_location *location, unsigned flags, uint64_t skipped)
{
    if (!location->stored || skipped >= location->stored->events)
        return;
    feed events = {0};
    tarc_status status = open_feed(&events, self->source->archive, location, flags, skipped);
    start_feed(self, events, status);
}

/* OTF2 refuses an attribute that a list has already, so the first counts. */
static OTF2_ErrorCode fill_list(OTF2_AttributeList *list, const tarc_event *event)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;
    for (uint32_t i = 0; i < event->attribute_count && code == OTF2_SUCCESS; i++) {
        const tarc_attribute *attribute = &event->attributes[i], *earlier = event->attributes;
        while (earlier->id != attribute->id)
            earlier++;
        if (earlier == attribute)
            code = add_attribute(list, attribute->id, (OTF2_Type)attribute->type,
                                 otf2_value(attribute->value));
    }
    return code;
}

static OTF2_ErrorCode deliver_unknown(any_callback callback, const tarc_event *event,
                                      uint64_t position, void *data, OTF2_AttributeList *list)
{
    return after_callback(position ? ((OTF2_EvtReaderCallback_Unknown)callback)(
                                         event->location, event->time, position, data, list)
                                   : ((OTF2_GlobalEvtReaderCallback_Unknown)callback)(
                                         event->location, event->time, data, list));
}

/* The kind that this one has superseded, or 0. It has no paradigm, and a region for a context. */
static uint32_t older_kind(uint32_t kind)
{
    switch (kind) {
    case TARC_EVENT_THREAD_FORK:
        return TARC_EVENT_OMP_FORK;
    case TARC_EVENT_THREAD_JOIN:
        return TARC_EVENT_OMP_JOIN;
    case TARC_EVENT_THREAD_ACQUIRE_LOCK:
        return TARC_EVENT_OMP_ACQUIRE_LOCK;
    case TARC_EVENT_THREAD_RELEASE_LOCK:
        return TARC_EVENT_OMP_RELEASE_LOCK;
    case TARC_EVENT_CALLING_CONTEXT_ENTER:
        return TARC_EVENT_ENTER;
    case TARC_EVENT_CALLING_CONTEXT_LEAVE:
        return TARC_EVENT_LEAVE;
    default:
        return 0;
    }
}

static OTF2_ErrorCode call(flow *self, event_deliverer *deliverer, any_callback callback,
                           const tarc_event *event, uint64_t position)
{
    OTF2_ErrorCode code = event->attribute_count ? fill_list(self->list, event) : OTF2_SUCCESS;
    return code ? code : deliverer(callback, event, position, self->callbacks.data, self->list);
}

/* As libotf2 does for a program that has no callback for the newer kind. */
static OTF2_ErrorCode deliver_in_older_form(flow *self, tarc_event event, uint64_t position)
{
    uint64_t region;
    event.kind = older_kind(event.kind);
    if (event.kind == TARC_EVENT_ENTER || event.kind == TARC_EVENT_LEAVE) {
        if (!id_map_get(&self->source->region_by_context, event.fields[0], &region))
            return OTF2_SUCCESS;
        event.fields = &region;
    } else if (*event.fields++ != TARC_PARADIGM_OPENMP) {
        return OTF2_SUCCESS;
    }
    return call(self, event_deliverers[event.kind], self->callbacks.at[event.kind], &event,
                position);
}

static OTF2_ErrorCode deliver_any(flow *self, const tarc_event *event, uint64_t position)
{
    const any_callback *callbacks = self->callbacks.at;
    event_deliverer *deliverer = event_deliverers[event->kind];
    if (is_recent_kind(event->kind) && !self->knows_recent && !callbacks[event->kind])
        deliverer = NULL;
    any_callback callback = callbacks[deliverer ? event->kind : UNKNOWN_SLOT];
    if (callback)
        return call(self, deliverer ? deliverer : deliver_unknown, callback, event, position);
    return callbacks[older_kind(event->kind)] ? deliver_in_older_form(self, *event, position)
                                              : OTF2_SUCCESS;
}

/* Most events are a bare Enter or Leave, which take turns at random: one way serves both. */
ALWAYS_INLINE OTF2_ErrorCode deliver(flow *self, const tarc_event *event, bool is_local)
{
    uint64_t position = is_local ? ++*self->position : 0;
    if (event->kind - TARC_EVENT_ENTER > TARC_EVENT_LEAVE - TARC_EVENT_ENTER ||
        event->attribute_count > 0)
        return deliver_any(self, event, position);
    any_callback callback = self->callbacks.at[event->kind];
    if (!callback)
        return OTF2_SUCCESS;
    OTF2_RegionRef region = (OTF2_RegionRef)event->fields[0];
    void *data = self->callbacks.data;
    return after_callback(
        is_local ? ((OTF2_EvtReaderCallback_Enter)callback)(event->location, event->time, position,
                                                            data, self->list, region)
                 : ((OTF2_GlobalEvtReaderCallback_Enter)callback)(event->location, event->time,
                                                                  data, self->list, region));
}

ALWAYS_INLINE OTF2_ErrorCode run(flow *self, translation *translator, bool is_local, uint64_t most,
                                 uint64_t *count)
{
    feed *top = self->feeds.at;
    OTF2_AttributeList *list = self->list;
    OTF2_ErrorCode code;
    uint64_t left = most;
    do {
        const tarc_event *event = top->event;
        if (translator && (self->source->renumbers || top->time != event->time ||
                           !event_deliverers[event->kind])) {
            event = translate_event(translator, event, top->time);
            note_status(self, translator->inventory.status);
            if ((code = self->failure) != OTF2_SUCCESS)
                break;
        }
        code = deliver(self, event, is_local);
        list->count = 0;
        left--;
        if (RARELY(!advance(top))) {
            drop_top(self);
            if (self->feeds.count == 0 || self->failure)
                break;
        } else if (!is_local && RARELY(self->feeds.count > 1)) {
            settle_top(self);
        }
    } while (code == OTF2_SUCCESS && left > 0 && !(is_local && self->is_stale));
    *count += most - left;
    return code;
}

static OTF2_ErrorCode run_unified(flow *self, uint64_t most, uint64_t *count)
{
    translation *translator = view_borrow_translator(self->source);
    if (!translator)
        return FAIL_MEMORY();
    OTF2_ErrorCode code = self->position ? run(self, translator, true, most, count)
                                         : run(self, translator, false, most, count);
    view_return_translator(self->source, translator);
    return code;
}

OTF2_ErrorCode flow_read(flow *self, uint64_t most, uint64_t *count)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;
    if (most > 0 && self->feeds.count > 0 && self->failure == OTF2_SUCCESS)
        code = self->source->unified ? run_unified(self, most, count)
               : self->position      ? run(self, NULL, true, most, count)
                                     : run(self, NULL, false, most, count);
    if (self->overtaken && self->failure == OTF2_SUCCESS)
        self->failure = FAIL(OTF2_ERROR_INTEGRITY_FAULT,
                             "%s keeps only the end of its running job, and has dropped events "
                             "before they were read",
                             self->source->path);
    if (self->failure)
        return self->failure;
    OTF2_ErrorCode damage = view_check(self->source, self, &self->problems_seen);
    return damage ? damage : code;
}
