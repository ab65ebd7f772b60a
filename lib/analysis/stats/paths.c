#include "analysis/stats/paths.h"

#include <string.h>

enum { MOST_PATHS = 1 << 17, DEEPEST_PATH = 256 };

#define REST_KEY UINT64_MAX

static call_path *path_at(call_paths *self, call_path *caller, uint64_t key)
{
    map_entry *entry = key_map_insert(&self->by_call, (tarc_key){(uintptr_t)caller, key});
    if (!entry || entry->pointer)
        return entry ? entry->pointer : NULL;
    call_path made = {.shown = {.caller = caller ? &caller->shown : NULL,
                                .depth = caller ? caller->shown.depth + 1 : 0},
                      .caller = caller,
                      .region = (tarc_id)key,
                      .number = (uint32_t)self->all.count,
                      .is_rest = key == REST_KEY};
    call_path *path = entry->pointer = arena_copy(&self->memory, &made, sizeof made);
    return path && ARRAY_PUSH(self->all, path) ? path : NULL;
}

call_path *path_added(call_paths *self, call_path *caller, tarc_id region)
{
    if (caller && caller->is_rest)
        return caller;
    bool has_room =
        self->all.count < MOST_PATHS && (!caller || caller->shown.depth + 1 < DEEPEST_PATH);
    return path_at(self, caller, has_room ? region : REST_KEY);
}

/* The bound on its length also ends a chain of parents that runs in a circle. */
static call_path *follow_context(call_paths *self, tarc_id id)
{
    tarc_id regions[TARC_MAX_STACK_DEPTH];
    size_t count = 0;
    for (const tarc_definition *context;
         count < TARC_MAX_STACK_DEPTH &&
         (context = tarc_reader_find(self->reader, TARC_SPACE_CALLING_CONTEXT, id));
         id = tarc_as_calling_context(context).parent)
        regions[count++] = tarc_as_calling_context(context).region;
    call_path *path = path_under(self, NULL, count ? regions[--count] : TARC_NO_ID);
    while (path && count > 0)
        path = path_under(self, path, regions[--count]);
    return path;
}

call_path *path_of_context(call_paths *self, tarc_id context)
{
    map_entry *entry = key_map_insert(&self->by_context, (tarc_key){context, 0});
    if (entry && !entry->pointer)
        entry->pointer = follow_context(self, context);
    return entry ? entry->pointer : NULL;
}

typedef struct source_line {
    const char *file;
    uint32_t line;
} source_line;

static source_line source_of(const tarc_reader *reader, tarc_id id)
{
    const tarc_definition *definition = tarc_reader_find(reader, TARC_SPACE_REGION, id);
    if (!definition)
        return (source_line){0};
    tarc_region_fields region = tarc_as_region(definition);
    const char *file = tarc_reader_name(reader, TARC_SPACE_STRING, region.source_file);
    return (source_line){.file = file && *file ? file : NULL, .line = region.begin_line_number};
}

/* Some tracers define each function once for every rank, while static functions share a name. */
static tarc_status first_id_of(call_paths *self, tarc_id *id)
{
    const char *name = tarc_reader_name(self->reader, TARC_SPACE_REGION, *id);
    if (!name || !*name)
        return TARC_OK;
    source_line source = source_of(self->reader, *id);
    tarc_key key = tarc_key_derive((tarc_key){source.line, 0}, name, strlen(name));
    if (source.file)
        key = tarc_key_derive(key, source.file, strlen(source.file));
    map_entry *entry = key_map_insert(&self->first_ids, key);
    NEED(entry);
    if (entry->number == 0)
        entry->number = (uint64_t)*id + 1;
    *id = (tarc_id)(entry->number - 1);
    return TARC_OK;
}

static tarc_status add_each(call_paths *self, const call_paths *part, call_path **sums)
{
    for (size_t i = 0; i < part->all.count; i++) {
        const call_path *own = part->all.at[i];
        call_path *caller = own->caller ? sums[own->caller->number] : NULL;
        tarc_id region = own->region;
        TRY(first_id_of(self, &region));
        call_path *sum = sums[i] = own->is_rest && !(caller && caller->is_rest)
                                       ? path_at(self, caller, REST_KEY)
                                       : path_under(self, caller, region);
        NEED(sum);
        sum->calls += own->calls;
        sum->samples += own->samples;
        sum->exclusive_ticks += own->exclusive_ticks;
    }
    return TARC_OK;
}

tarc_status paths_add(call_paths *self, const call_paths *part)
{
    call_path **sums = calloc(part->all.count + 1, sizeof(call_path *));
    NEED(sums);
    tarc_status status = add_each(self, part, sums);
    free(sums);
    return status;
}

/* A filter may have left nothing of a path. */
static void add_up(call_paths *self)
{
    for (size_t i = self->all.count; i-- > 0;) {
        call_path *path = self->all.at[i];
        path->inclusive_ticks += path->exclusive_ticks;
        if (!path->calls && !path->samples && !path->descendants && path->inclusive_ticks == 0) {
            self->all.at[i] = self->all.at[--self->all.count];
        } else if (path->caller) {
            path->caller->inclusive_ticks += path->inclusive_ticks;
            path->caller->descendants += path->descendants + 1;
        }
    }
}

static int among_siblings(const void *left, const void *right)
{
    const call_path *a = *(call_path *const *)left, *b = *(call_path *const *)right;
    ORDER(a->shown.depth, b->shown.depth);
    ORDER(b->inclusive_ticks, a->inclusive_ticks);
    ORDER(b->samples, a->samples);
    ORDER(strcmp(a->shown.name, b->shown.name), 0);
    ORDER(a->line, b->line);
    return strcmp(a->file ? a->file : "", b->file ? b->file : "");
}

/* From here on a path's number is the position of the next that it calls. */
static void lay_out_tree(call_paths *self)
{
    SORT(self->all, among_siblings);
    uint32_t next_outermost = 0;
    for (size_t i = 0; i < self->all.count; i++) {
        call_path *path = self->all.at[i];
        uint32_t *next = path->caller ? &path->caller->number : &next_outermost;
        path->shown.position = *next;
        path->number = *next + 1;
        *next += path->descendants + 1;
    }
}

static int by_cost(const void *left, const void *right)
{
    const call_path *a = *(call_path *const *)left, *b = *(call_path *const *)right;
    ORDER(b->exclusive_ticks, a->exclusive_ticks);
    ORDER(b->samples, a->samples);
    ORDER(a->shown.position, b->shown.position);
    return 0;
}

tarc_status paths_finish(call_paths *self, region_table *regions)
{
    add_up(self);
    for (size_t i = 0; i < self->all.count; i++) {
        call_path *path = self->all.at[i];
        source_line source = source_of(self->reader, path->region);
        path->shown.name = path->is_rest ? "..." : region_of(regions, path->region)->name;
        path->file = source.file;
        path->line = source.line;
    }
    lay_out_tree(self);
    SORT(self->all, by_cost);
    return TARC_OK;
}

void paths_free(call_paths *self)
{
    free(self->all.at);
    key_map_free(&self->by_call);
    key_map_free(&self->by_context);
    key_map_free(&self->first_ids);
    arena_free(&self->memory);
}
