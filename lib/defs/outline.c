#include "defs/outline.h"

#include "format/journal.h"

#include <tarc/records.h>

typedef struct {
    outline_choice *choice;
    id_map string_hashes, region_hashes; /* by id; of an id that is declared twice, the last */
} survey;

static bool is_bulk(const tarc_definition *definition)
{
    return definition->kind == TARC_DEFINITION_STRING || definition->kind == TARC_DEFINITION_REGION;
}

bool outline_omits(const outline_choice *choice, const tarc_definition *definition)
{
    uint64_t ignored;
    return is_bulk(definition) &&
           !id_map_get(definition->kind == TARC_DEFINITION_STRING ? &choice->strings
                                                                  : &choice->regions,
                       definition->fields[0], &ignored);
}

void outline_choice_free(outline_choice *choice)
{
    id_map_free(&choice->strings);
    id_map_free(&choice->regions);
}

/* Ids differ between journals, so a region's hash is made of those of its strings. */
static tarc_status note_hash(survey *self, const tarc_definition *definition)
{
    if (definition->kind == TARC_DEFINITION_STRING) {
        uint64_t hash = definition_fingerprint(definition, (tarc_key){0}).low;
        NEED(id_map_put(&self->string_hashes, definition->fields[0], hash));
        return TARC_OK;
    }
    const tarc_kind *kind = builtin_kinds[definition->kind];
    tarc_key hash = {definition->kind, 0};
    for (size_t i = 1; i < kind->field_count; i++) {
        uint64_t value = definition->fields[i];
        if (kind->fields[i].space == TARC_SPACE_STRING &&
            !id_map_get(&self->string_hashes, value, &value))
            value = 0;
        hash = tarc_key_derive(hash, &value, sizeof value);
    }
    NEED(id_map_put(&self->region_hashes, definition->fields[0], hash.low));
    return TARC_OK;
}

static tarc_status keep_references(outline_choice *choice, const tarc_definition *definition)
{
    const tarc_kind *kind = builtin_kinds[definition->kind];
    for (size_t i = 0; i < kind_value_count(kind, definition->item_count); i++) {
        tarc_value value = tarc_value_at(kind, definition->fields, definition->items, i);
        if (value.space == TARC_SPACE_STRING)
            NEED(id_map_put(&choice->strings, value.bits, 0));
        else if (value.space == TARC_SPACE_REGION)
            NEED(id_map_put(&choice->regions, value.bits, 0));
    }
    return TARC_OK;
}

static bool read_global(const record *item, tarc_definition *definition)
{
    return item->kind < TARC_KIND_LIMIT && !(item->flags & RECORD_LOCAL) &&
           record_to_definition(item, definition);
}

static tarc_status survey_all_but_regions(void *context, const record *item)
{
    survey *self = context;
    tarc_definition definition;
    if (item->kind == TARC_DEFINITION_REGION || !read_global(item, &definition))
        return TARC_OK;
    return is_bulk(&definition) ? note_hash(self, &definition)
                                : keep_references(self->choice, &definition);
}

static tarc_status survey_region(void *context, const record *item)
{
    survey *self = context;
    tarc_definition definition;
    if (item->kind != TARC_DEFINITION_REGION || !read_global(item, &definition))
        return TARC_OK;
    TRY(note_hash(self, &definition));
    return outline_omits(self->choice, &definition) ? TARC_OK
                                                    : keep_references(self->choice, &definition);
}

static int compare_hashes(const void *left, const void *right)
{
    ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
    return 0;
}

static bool add_hash(outline_tally *tally, uint64_t hash)
{
    return (tally->distinct > 0 &&
            bsearch(&hash, tally->hashes.at, tally->distinct, sizeof hash, compare_hashes)) ||
           ARRAY_PUSH(tally->hashes, hash);
}

static bool move_hashes(outline_tally *tally, id_map *hashes)
{
    bool fits = true;
    for (size_t i = 0; i < hashes->dense.count && fits; i++)
        fits = add_hash(tally, hashes->dense.at[i]);
    for (const map_entry *entry = NULL; fits && (entry = key_map_next(&hashes->sparse, entry));)
        if (entry->key.low >= hashes->dense.count)
            fits = add_hash(tally, entry->number);
    id_map_free(hashes);
    return fits;
}

static tarc_status end_survey(survey *self, outline_tally *tally, tarc_status status)
{
    bool strings_fit = move_hashes(tally, &self->string_hashes);
    NEED(move_hashes(tally, &self->region_hashes) && strings_fit);
    return status;
}

static void remove_repeats(outline_tally *tally)
{
    SORT(tally->hashes, compare_hashes);
    size_t kept = 0;
    for (size_t i = 0; i < tally->hashes.count; i++)
        if (kept == 0 || tally->hashes.at[i] != tally->hashes.at[kept - 1])
            tally->hashes.at[kept++] = tally->hashes.at[i];
    tally->hashes.count = tally->distinct = kept;
}

tarc_status outline_choose(outline_choice *choice, outline_tally *tally, const bytes *records)
{
    if (tally->hashes.count > 2 * tally->distinct)
        remove_repeats(tally);
    survey self = {.choice = choice};
    /* Damage is for the loader to report, when it has taken what is in front of it. */
    tarc_status status = records_parse(records->data, records->size, survey_all_but_regions, &self);
    if (status == TARC_OK || is_damage(status))
        status = records_parse(records->data, records->size, survey_region, &self);
    return end_survey(&self, tally, is_damage(status) ? TARC_OK : status);
}

tarc_status outline_count(outline_tally *tally, const definition_table *table, uint64_t *count)
{
    survey self = {0};
    tarc_status status = TARC_OK;
    *count = 0;
    for (size_t i = 0; i < table->entries.count && status == TARC_OK; i++) {
        const tarc_definition *definition = &table->entries.at[i].definition;
        if (is_bulk(definition))
            status = note_hash(&self, definition);
        else
            ++*count;
    }
    TRY(end_survey(&self, tally, status));
    remove_repeats(tally);
    *count += tally->distinct;
    return TARC_OK;
}
