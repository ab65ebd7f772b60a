#include "copy/edits.h"

/* The least of these written times that is read as later than `limit`, or else the last. */
static uint64_t first_written_after(const location_state *location, time_range times,
                                    uint64_t limit)
{
    while (times.least < times.greatest) {
        uint64_t middle = times.least + (times.greatest - times.least) / 2;
        if (timeline_time(&location->part->clock, &location->offsets, middle) > limit)
            times.greatest = middle;
        else
            times.least = middle + 1;
    }
    return times.least;
}

time_range written_window(const location_state *location, uint64_t from, uint64_t to)
{
    time_range window = {0, UINT64_MAX};
    if (from > location->info.last_time || to < location->info.first_time)
        return NO_TIMES;
    if (from > location->info.first_time)
        window.least = first_written_after(location, location->end.times, from - 1);
    if (to < location->info.last_time)
        window.greatest = first_written_after(location, location->end.times, to) - 1;
    return window;
}

/* An event that is added may lie after the location's own. */
static uint64_t written_time(const location_state *location, uint64_t time)
{
    time_range times = location->end.times;
    for (uint64_t step = 1;
         step != 0 && step <= UINT64_MAX - times.greatest &&
         timeline_time(&location->part->clock, &location->offsets, times.greatest) < time;
         step *= 2)
        times.greatest += step;
    return time ? first_written_after(location, times, time - 1) : 0;
}

static tarc_status note_written(editor *self, tarc_space space, uint64_t id)
{
    NEED(key_map_put(&self->written_ids,
                     (tarc_key){space, stream_unified_id(self->input, space, id)}, id));
    return TARC_OK;
}

static tarc_status note_keys(editor *self, tarc_space space, const id_map *map)
{
    for (size_t id = 0; id < map->dense.count; id++)
        TRY(note_written(self, space, id));
    for (const map_entry *entry = NULL; (entry = key_map_next(&map->sparse, entry));)
        TRY(note_written(self, space, entry->key.low));
    return TARC_OK;
}

/* A task may bring a call from a location with other ids. Any id that is read as another than
 * itself is a key in one of the maps on its way. */
static tarc_status to_written_id(editor *self, tarc_space space, uint64_t *id)
{
    const event_stream *input = self->input;
    const part_state *part = input->walk.location->part;
    uint64_t plain = *id & ~(uint64_t)TARC_UNRESOLVED;
    if (stream_unified_id(input, space, *id) == *id)
        return TARC_OK;
    if (!key_map_find(&self->written_ids, (tarc_key){space, UINT64_MAX})) {
        NEED(key_map_put(&self->written_ids, (tarc_key){space, UINT64_MAX}, UINT64_MAX));
        TRY(note_keys(self, space,
                      &input->walk.reader->sources.at[part->source].unified.spaces[space]));
        TRY(note_keys(self, space, &part->details->ids.spaces[space]));
        if (input->mapping_tables && (unsigned)space < MAPPED_SPACE_COUNT)
            TRY(note_keys(self, space, &input->mapping_tables[space]));
    }
    if (!key_map_get(&self->written_ids, (tarc_key){space, *id}, id))
        *id = stream_unified_id(input, space, plain) == *id ? plain : TARC_NO_ID;
    return TARC_OK;
}

static uint64_t site_number(const call_site *site)
{
    return site ? TARC_SITE(site->attributes[0].value,
                            site->count > 1 ? site->attributes[1].value : TARC_NO_ID)
                : 0;
}

/* Several written regions are read as one, each with another site. */
static tarc_status to_written_call(editor *self, uint64_t *region, uint64_t site)
{
    const event_stream *input = self->input;
    const part_state *part = input->walk.location->part;
    bool is_listed = self->written_calls.count > 0 || input->walk.reader->sites.count == 0;
    for (size_t id = 0; !is_listed && id < part->details->ids.spaces[TARC_SPACE_REGION].dense.count;
         id++)
        NEED(key_map_put(&self->written_calls,
                         (tarc_key){stream_unified_id(input, TARC_SPACE_REGION, id),
                                    site_number(stream_site(input, id))},
                         id));
    return key_map_get(&self->written_calls, (tarc_key){*region, site}, region)
               ? TARC_OK
               : to_written_id(self, TARC_SPACE_REGION, region);
}

static tarc_status add_event(editor *self, tarc_edit edit, stream_output *output)
{
    const tarc_kind *kind = tarc_kind_of(edit.kind);
    for (size_t i = 0; i < kind->field_count; i++)
        if (edit.kind == TARC_EVENT_ENTER)
            TRY(to_written_call(self, &edit.fields[0], edit.fields[1]));
        else if (kind->fields[i].space != TARC_SPACE_NONE)
            TRY(to_written_id(self, kind->fields[i].space, &edit.fields[i]));
    uint64_t time = written_time(self->input->walk.location, edit.time);
    if (time > self->window.greatest && self->window.least <= self->window.greatest)
        time = self->window.greatest;
    self->latest_time = time > self->latest_time ? time : self->latest_time;
    return output_event(output,
                        &(tarc_event){self->latest_time, .kind = edit.kind, .fields = edit.fields});
}

const tarc_edit *editor_next(const editor *self)
{
    const copy_plan *plan = self->plan;
    return plan->edit
               ? plan->edit(plan->context, self->input->walk.location->info.index, self->done)
               : NULL;
}

tarc_status editor_reach(editor *self, uint64_t number, stream_output *output, bool *drop)
{
    *drop = false;
    for (const tarc_edit *edit; (edit = editor_next(self)) && edit->number <= number;
         self->done++) {
        *drop |= edit->kind == 0;
        if (edit->kind != 0)
            TRY(add_event(self, *edit, output));
    }
    return TARC_OK;
}
