/* Reads as far as a batch needs, with a pass over each process, or over all for their messages. */
#include "analysis/rows/table.h"

#include <strings.h>

/* So that they are still in the cache when they are given. */
enum { CELLS_AT_ONCE = 3000 };

struct tarc_rows {
    row_maker maker;
    const row_table *table;
    tarc_rows_options options;
    tarc_range stretch;
    size_t next_process, end_process;
    bool is_in_pass;
    pace pace;
    uint64_t events_before, events_in_all; /* for progress */
    uint64_t given_up;
    saved_failure failure;
};

static bool is_needed(const tarc_rows *self, const tarc_process *process)
{
    const tarc_analysis *analysis = self->maker.sheet.analysis;
    bool needed = self->table->needs >= ANY_PROCESS;
    for (size_t i = 0; i < process->slots && !needed; i++)
        needed = is_selected(analysis, place_of(analysis, analysis->ids[process->first_slot + i]));
    return needed;
}

static tarc_status keep_pace(void *context, turn_number next, const char *activity, uint64_t events)
{
    (void)next;
    const tarc_rows *self = context;
    return show_progress(self->maker.sheet.analysis, activity, self->events_before + events,
                         self->events_in_all);
}

static tarc_status begin_pass(tarc_rows *self)
{
    row_maker *maker = &self->maker;
    const tarc_analysis *analysis = maker->sheet.analysis;
    size_t first = self->next_process;
    self->next_process = self->table->needs == ALL_PROCESSES ? self->end_process : first + 1;
    if (!is_needed(self, &analysis->processes.at[first]))
        return TARC_OK;
    pass *pass = &maker->pass;
    pass->visitor = self->table->visitor;
    pass->visitor.context = maker;
    pass->visitor.first_process = first;
    pass->visitor.processes = self->next_process - first;
    pass->pace = &self->pace;
    pass->stacks.shows_tasks = true;
    maker->bare = (bare_calls){.stacks = &pass->stacks, .regions = &maker->sheet.regions};
    maker->sheet.is_muted = self->stretch.first > 0;
    self->is_in_pass = true;
    TRY(pass_open(pass, analysis, "reading"));
    pass->channels.most_waiting = self->options.keeps_all ? 0 : most_in_flight(analysis);
    pass->turns.since = self->table->needs == ONE_EVENT ? self->stretch.first : 0;
    return TARC_OK;
}

static void drop_pass(tarc_rows *self)
{
    row_maker *maker = &self->maker;
    self->events_before += maker->pass.turns.total;
    self->given_up += maker->pass.channels.given_up;
    pass_free(&maker->pass);
    maker->pass = (pass){0};
    free(maker->bare.calls);
    maker->bare.calls = NULL;
    key_map_free(&maker->known);
    self->is_in_pass = false;
}

/* What is still open ends in the part that has the last event. */
static tarc_status finish_pass(tarc_rows *self)
{
    TRY(bare_calls_finish(&self->maker.bare));
    TRY(pass_finish(&self->maker.pass));
    drop_pass(self);
    return TARC_OK;
}

/* A stretch reaches from the first event at or after its beginning to the first after its end, so
 * parts fit together even where times step back. */
static tarc_status read_on(tarc_rows *self)
{
    row_maker *maker = &self->maker;
    const row_table *table = self->table;
    turns *turns = &maker->pass.turns;
    while (maker->sheet.cells.count < CELLS_AT_ONCE) {
        const tarc_event *event = turns_next(turns);
        if (!event)
            return finish_pass(self);
        if (event->time > self->stretch.last) {
            drop_pass(self);
            break;
        }
        maker->sheet.is_muted &= event->time < self->stretch.first;
        if (!table->feed)
            TRY(pass_feed(&maker->pass, turns->place, event, 0));
        else if (table->needs != ONE_EVENT ||
                 is_counted_in(maker->sheet.analysis, turns->place, event->time, event->time))
            TRY(table->feed(maker, turns->place, event));
    }
    return TARC_OK;
}

static tarc_status fill(tarc_rows *self, void *const *arrays, size_t capacity, size_t *count)
{
    while (true) {
        TRY(sheet_give(&self->maker.sheet, arrays, capacity, count));
        if (*count == capacity || (!self->is_in_pass && self->next_process == self->end_process))
            return TARC_OK;
        TRY(self->is_in_pass ? read_on(self) : begin_pass(self));
    }
}

tarc_status tarc_rows_fill(tarc_rows *rows, void *const *arrays, size_t capacity, size_t *count)
{
    *count = 0;
    if (!rows || !arrays)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "filling needs open rows and their arrays");
    if (rows->failure.status == TARC_OK) {
        tarc_status status = fill(rows, arrays, capacity, count);
        if (status == TARC_OK)
            return TARC_OK;
        rows->failure = save_failure(status);
    }
    return restore_failure(&rows->failure);
}

static tarc_status find_table(const char *name, const row_table **found)
{
    static const row_table *const tables[] = {&event_rows, &call_rows, &message_rows,
                                              &message_end_rows, &counter_rows};
    for (size_t i = 0; name && i < sizeof tables / sizeof(row_table *); i++)
        if (strcasecmp((*found = tables[i])->name, name) == 0)
            return TARC_OK;
    tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                   "there is no table '%s'; choose calls, messages, counters or events",
                   name ? name : "");
    return TARC_ERROR_ARGUMENT;
}

static tarc_status find_kind(tarc_rows *self, const char *name)
{
    if (self->table != &event_rows)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "only the table 'events' has kinds");
    for (uint32_t number = 0; number < TARC_KIND_LIMIT; number++) {
        const tarc_kind *kind = tarc_reader_kind(self->maker.sheet.analysis->reader, number);
        if (kind && kind->flags & TARC_KIND_EVENT && strcasecmp(kind->name, name) == 0) {
            self->maker.kind = kind;
            return TARC_OK;
        }
    }
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                          "there is no kind of event '%s'; some are Enter, MpiSend and IoSeek",
                          name);
}

static tarc_status choose_part(tarc_rows *self, const tarc_analysis *analysis)
{
    const tarc_rows_options *wanted = &self->options;
    extent part;
    TRY(extent_of(analysis, wanted->first_process, wanted->processes, &part));
    if (self->table->needs == ALL_PROCESSES &&
        (wanted->stretch || part.processes < analysis->processes.count))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "the table 'messages' has no parts, but 'message_ends' has");
    self->next_process = part.first_process;
    self->end_process = part.first_process + part.processes;
    for (size_t i = self->next_process; i < self->end_process; i++)
        if (is_needed(self, &analysis->processes.at[i]))
            self->events_in_all += analysis->processes.at[i].events;
    tarc_range *own = &self->stretch, chosen = analysis->times;
    *own = wanted->stretch ? *wanted->stretch : (tarc_range){0, UINT64_MAX};
    if (self->table->needs == ONE_EVENT)
        *own = (tarc_range){own->first > chosen.first ? own->first : chosen.first,
                            own->last < chosen.last ? own->last : chosen.last};
    return TARC_OK;
}

static tarc_status prepare(tarc_rows *self, const tarc_analysis *analysis)
{
    self->maker.sheet = (sheet){analysis, .regions = {.reader = analysis->reader}};
    self->pace = (pace){1, keep_pace, self};
    TRY(find_table(self->options.table, &self->table));
    if (self->options.kind)
        TRY(find_kind(self, self->options.kind));
    TRY(choose_part(self, analysis));
    return self->table->lay_out(&self->maker);
}

tarc_status tarc_rows_open_sized(const tarc_analysis *analysis, const tarc_rows_options *options,
                                 size_t options_size, tarc_rows **rows)
{
    *rows = NULL;
    TRY(require_analysis(analysis));
    tarc_rows *self = calloc(1, sizeof *self);
    NEED(self);
    tarc_status status = take_options(&self->options, sizeof self->options, options, options_size);
    if (status == TARC_OK && (status = prepare(self, analysis)) == TARC_OK)
        *rows = self;
    else
        tarc_rows_close(self);
    return status;
}

void tarc_rows_close(tarc_rows *rows)
{
    if (!rows)
        return;
    drop_pass(rows);
    sheet_free(&rows->maker.sheet);
    free(rows);
}

const tarc_array_info *tarc_rows_column(const tarc_rows *rows, size_t index)
{
    return rows && index < rows->maker.sheet.columns.count
               ? &rows->maker.sheet.columns.at[index].shown
               : NULL;
}

const char *tarc_rows_name(const tarc_rows *rows, size_t column, size_t number)
{
    return rows ? sheet_name(&rows->maker.sheet, column, number) : NULL;
}

uint64_t tarc_rows_given_up(const tarc_rows *rows)
{
    return rows ? rows->given_up + rows->maker.pass.channels.given_up : 0;
}
