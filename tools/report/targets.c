#include "targets.h"

#include "budget.h"

#include <math.h>
#include <string.h>

static const char *const tables[] = {"regions", "paths", "sites"};

void put_target(json_object *row, const target *self)
{
    if (!self->exists)
        return;
    json_object *object = json_put(row, "target", json_new_object());
    json_put(object, self->is_span ? "span_lane" : "lane", json_count(self->row));
    json_put(object, "begin", json_count(self->begin));
    json_put(object, "end", json_count(self->end));
    if (self->code)
        json_put(object, "code", json_count(self->code));
    if (self->caller)
        json_put(object, "caller", json_count(self->caller));
    if (self->site)
        json_put(object, "site", json_count(self->site));
}

static size_t listed(json_object *contents, const char *table)
{
    return json_object_array_length(json_object_object_get(contents, table));
}

static tarc_key key_of_name(const char *name)
{
    return tarc_key_derive((tarc_key){0}, name, strlen(name));
}

/* Position 0 is that of no code, and so stands for a row that can have no target. */
static size_t position_in(targets *self, key_map *map, uint64_t where, const char *region)
{
    uint64_t code;
    if (!region || !key_map_get(&self->codes, key_of_name(region), &code))
        return 0;
    map_entry *entry = map_insert(map, (tarc_key){where, code});
    if (entry->number == 0) {
        entry->number = self->longest.count;
        APPEND(self->longest, (target){0});
    }
    return entry->number;
}

static size_t position_of_path(targets *self, const tarc_path *path)
{
    size_t caller = path->caller ? position_of_path(self, path->caller) : 0;
    return path->caller && caller == 0 ? 0 : position_in(self, &self->paths, caller, path->name);
}

static size_t position_of_site(targets *self, const tarc_stats *stats, size_t row, phrases *phrases)
{
    tarc_site site = {tarc_stats_cell(stats, "sites", row, "caller").name,
                      tarc_stats_cell(stats, "sites", row, "file").name,
                      (uint32_t)tarc_stats_cell(stats, "sites", row, "line").count};
    return position_in(self, &self->sites, site.caller ? phrase_of_site(phrases, site) : 0,
                       tarc_stats_cell(stats, "sites", row, "region").name);
}

targets targets_begin(json_object *contents, const statistics *all, phrases *phrases)
{
    targets self = {.contents = contents};
    while (self.longest.count < FIRST_REGION + listed(contents, "regions"))
        APPEND(self.longest, (target){0});
    for (size_t row = 0; row < listed(contents, "regions"); row++) {
        const char *name = tarc_stats_cell(all->stats, "regions", row, "region").name;
        map_insert(&self.codes, key_of_name(name))->number = FIRST_REGION + row;
        APPEND(self.of_rows, FIRST_REGION + row);
    }
    for (size_t row = 0; row < listed(contents, "paths"); row++)
        APPEND(self.of_rows,
               position_of_path(&self, tarc_stats_cell(all->stats, "paths", row, "path").path));
    for (size_t row = 0; row < listed(contents, "sites"); row++)
        APPEND(self.of_rows, position_of_site(&self, all->stats, row, phrases));
    return self;
}

size_t targets_bytes(const targets *self)
{
    return self->of_rows.count * TARGET_BYTES;
}

uint64_t path_into(const targets *self, uint64_t path, uint32_t code)
{
    uint64_t position = UNLISTED_PATH;
    key_map_get(&self->paths, (tarc_key){path, code}, &position);
    return position;
}

static void keep_longer(target *known, const target *call)
{
    uint64_t length = call->end - call->begin, longest = known->end - known->begin;
    if (!known->exists || length > longest || (length == longest && call->begin < known->begin))
        *known = *call;
}

void targets_offer(const targets *self, const target *call, uint64_t path)
{
    keep_longer(&self->longest.at[call->code], call);
    if (path != UNLISTED_PATH)
        keep_longer(&self->longest.at[path], call);
    const map_entry *site = key_map_find(&self->sites, (tarc_key){call->site, call->code});
    if (site)
        keep_longer(&self->longest.at[site->number], call);
}

void targets_finish(targets *self)
{
    for (size_t table = 0, next = 0; table < sizeof tables / sizeof *tables; table++) {
        json_object *rows = json_object_object_get(self->contents, tables[table]);
        for (size_t row = 0; row < json_object_array_length(rows); row++)
            put_target(json_object_array_get_idx(rows, row),
                       &self->longest.at[self->of_rows.at[next++]]);
    }
    key_map_free(&self->codes);
    key_map_free(&self->paths);
    key_map_free(&self->sites);
    free(self->longest.at);
    free(self->of_rows.at);
}

static uint64_t place_on_axis(const rows *rows, double seconds)
{
    const tarc_summary *summary = tarc_reader_summary(rows->all->reader);
    double ticks = round(seconds * (double)summary->ticks_per_second);
    return on_axis(&rows->axis, ticks < (double)(summary->last_time - summary->first_time)
                                    ? summary->first_time + (uint64_t)fmax(ticks, 0)
                                    : summary->last_time);
}

void put_stated_targets(json_object *contents, const char *table, const rows *rows)
{
    const tarc_stats *stats = rows->all->stats;
    for (size_t row = 0; row < listed(contents, table); row++) {
        const tarc_place *place = tarc_stats_cell(stats, table, row, "longest_location").place;
        const track *track = place ? rows->by_place[place->index] : NULL;
        double begin = tarc_stats_number(stats, table, row, "longest_at_seconds");
        double end = begin + tarc_stats_number(stats, table, row, "longest_seconds");
        if (track)
            put_target(json_object_array_get_idx(json_object_object_get(contents, table), row),
                       &(target){place_on_axis(rows, begin), place_on_axis(rows, end), track->row,
                                 .exists = true});
    }
}
