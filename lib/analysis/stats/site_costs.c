#include "analysis/stats/site_costs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tarc/records.h>

site_cost *site_cost_of(site_costs *self, tarc_id region, uint64_t site)
{
    map_entry *entry = key_map_find(&self->by_call, (tarc_key){region, site});
    if (!entry && (entry = key_map_insert(&self->by_call, (tarc_key){region, site})))
        entry->pointer =
            arena_copy(&self->memory, &(site_cost){region, .site = site}, sizeof(site_cost));
    return entry ? entry->pointer : NULL;
}

tarc_status site_costs_add(site_costs *self, const site_costs *part)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&part->by_call, entry));) {
        const site_cost *own = entry->pointer;
        site_cost *sum = site_cost_of(self, own->id, own->site);
        NEED(sum);
        sum->calls += own->calls;
        sum->exclusive_ticks += own->exclusive_ticks;
    }
    return TARC_OK;
}

/* A call without a site stands where its region is defined, if that is known. */
static tarc_site place_of_cost(const tarc_reader *reader, const site_cost *cost)
{
    const tarc_definition *definition = tarc_reader_find(reader, TARC_SPACE_REGION, cost->id);
    if (cost->site != 0 || !definition || tarc_as_region(definition).begin_line_number == 0)
        return tarc_site_of(reader, cost->site);
    tarc_region_fields region = tarc_as_region(definition);
    const char *file = tarc_reader_name(reader, TARC_SPACE_STRING, region.source_file);
    return (tarc_site){NULL, file && *file ? file : NULL, region.begin_line_number};
}

static tarc_status spell_place(site_costs *self, site_cost *row)
{
    if (!row->place.file)
        return TARC_OK;
    const char *name = basename(row->place.file);
    size_t size = strlen(name) + sizeof ":4294967295";
    char *text = arena_take(&self->memory, size);
    NEED(row->file_and_line = text);
    (void)snprintf(text, size, row->place.line ? "%s:%" PRIu32 : "%s", name, row->place.line);
    return TARC_OK;
}

static int by_text(const char *left, const char *right)
{
    return strcmp(left ? left : "", right ? right : "");
}

static int by_place(const void *left, const void *right)
{
    const site_cost *a = left, *b = right;
    ORDER(by_text(a->region, b->region), 0);
    ORDER(by_text(a->place.file, b->place.file), 0);
    ORDER(a->place.line, b->place.line);
    return by_text(a->place.caller, b->place.caller);
}

static int by_cost(const void *left, const void *right)
{
    ORDER(((const site_cost *)right)->exclusive_ticks, ((const site_cost *)left)->exclusive_ticks);
    return by_place(left, right);
}

/* Some tracers define each function once for every rank. */
static void join_alike(site_costs *self)
{
    SORT(self->rows, by_place);
    size_t kept = 0;
    for (const site_cost *row = self->rows.at; row < self->rows.at + self->rows.count; row++) {
        if (kept == 0 || by_place(&self->rows.at[kept - 1], row) != 0) {
            self->rows.at[kept++] = *row;
            continue;
        }
        self->rows.at[kept - 1].calls += row->calls;
        self->rows.at[kept - 1].exclusive_ticks += row->exclusive_ticks;
    }
    self->rows.count = kept;
}

tarc_status site_costs_finish(site_costs *self, region_table *regions)
{
    NEED(ARRAY_RESERVE(self->rows, self->by_call.count + 1));
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->by_call, entry));) {
        site_cost row = *(const site_cost *)entry->pointer;
        row.region = region_of(regions, row.id)->name;
        row.place = place_of_cost(regions->reader, &row);
        TRY(spell_place(self, &row));
        bool is_filtered_out = row.calls == 0 && row.exclusive_ticks == 0;
        if ((row.place.caller || row.place.file) && !is_filtered_out)
            self->rows.at[self->rows.count++] = row;
    }
    join_alike(self);
    SORT(self->rows, by_cost);
    return TARC_OK;
}

void site_costs_free(site_costs *self)
{
    key_map_free(&self->by_call);
    free(self->rows.at);
    arena_free(&self->memory);
}
