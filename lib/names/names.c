#include "names/names.h"

#include "format/statement.h"

#include <tarc/records.h>

typedef struct known_path {
    const char *path;
    struct known_path *next;
} known_path;

void names_free(code_names *names)
{
    free(names->all.at);
    key_map_free(&names->by_place);
    key_map_free(&names->paths);
    arena_free(&names->memory);
}

static tarc_key key_of_text(tarc_key parent, const char *text)
{
    return tarc_key_derive(parent, text, strlen(text));
}

static tarc_key key_of_place(const code_place *place)
{
    return key_of_text(key_of_text((tarc_key){place->use, place->offset}, place->identity),
                       place->region);
}

static const char *string_in(const definition_table *definitions, tarc_id id)
{
    const table_entry *entry = table_find(definitions, TARC_SPACE_STRING, id);
    return entry ? entry->definition.text : "";
}

code_place code_place_of(const definition_table *definitions, const tarc_definition *region)
{
    tarc_code_region_fields fields = tarc_as_code_region(region);
    return (code_place){string_in(definitions, fields.identity),
                        string_in(definitions, fields.name), fields.use, fields.offset};
}

const code_name *names_find(const code_names *names, const code_place *place)
{
    uint64_t index;
    return key_map_get(&names->by_place, key_of_place(place), &index) ? &names->all.at[index]
                                                                      : NULL;
}

static const known_path *paths_of(const code_names *names, const char *identity)
{
    const map_entry *entry = key_map_find(&names->paths, key_of_text((tarc_key){0}, identity));
    return entry ? entry->pointer : NULL;
}

const char *names_path(const code_names *names, const code_place *place)
{
    const known_path *known = paths_of(names, place->identity);
    return known ? known->path : "?";
}

static tarc_status add_name(code_names *names, code_name name)
{
    if (names_find(names, &name.place))
        return TARC_OK;
    const char **texts[] = {&name.place.identity, &name.place.region, &name.function, &name.symbol,
                            &name.file};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        NEED(*texts[i] = arena_text(&names->memory, *texts[i]));
    NEED(ARRAY_PUSH(names->all, name));
    NEED(key_map_put(&names->by_place, key_of_place(&name.place), names->all.count - 1));
    return TARC_OK;
}

tarc_status names_add_all(code_names *names, const code_names *others)
{
    for (size_t i = 0; i < others->all.count; i++)
        TRY(add_name(names, others->all.at[i]));
    return TARC_OK;
}

static tarc_status take_record(void *names, const record *item)
{
    if (item->kind != STATEMENT_CODE_NAME)
        return record_skip_unknown(item);
    code_name_statement stated;
    statement_read(item, &stated, sizeof stated);
    code_place place = {record_text(item, 0), record_text(item, 1), stated.use, stated.offset};
    return add_name(names, (code_name){place, record_text(item, 2), record_text(item, 3),
                                       record_text(item, 4), stated.line});
}

static tarc_status read_stored(code_names *names, const store *archive, const anchor *head)
{
    bytes records = {0};
    tarc_status status = head->version == 0
                             ? TARC_ERROR_NOT_FOUND
                             : store_read_summary(archive, NAMES_STREAM, head, &records);
    if (status == TARC_OK)
        status = records_parse(records.data, records.size, take_record, names);
    bytes_free(&records);
    names->stored = names->all.count;
    return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
}

tarc_status names_store(const code_names *names, const store *archive, const anchor *head,
                        bool durable)
{
    if (names->stored == names->all.count || head->version == 0)
        return TARC_OK;
    bytes records = {0};
    for (const code_name *name = names->all.at; name < names->all.at + names->all.count; name++) {
        code_name_statement stated = {name->place.use, name->place.offset, name->line};
        const char *texts[] = {name->place.identity, name->place.region, name->function,
                               name->symbol, name->file};
        statement_put(&records, STATEMENT(STATEMENT_CODE_NAME, &stated), texts,
                      sizeof texts / sizeof *texts);
    }
    tarc_status status = store_write_summary(archive, NAMES_STREAM, head, &records, durable);
    bytes_free(&records);
    return status;
}

static tarc_status list_paths(code_names *names, const definition_table *definitions)
{
    for (size_t i = definitions->entries.count; i-- > 0;) {
        const tarc_definition *definition = &definitions->entries.at[i].definition;
        if (definition->kind != TARC_DEFINITION_CODE_FILE)
            continue;
        tarc_code_file_fields file = tarc_as_code_file(definition);
        map_entry *entry = key_map_insert(
            &names->paths, key_of_text((tarc_key){0}, string_in(definitions, file.identity)));
        NEED(entry);
        known_path known = {string_in(definitions, file.path), entry->pointer};
        NEED(entry->pointer = arena_copy(&names->memory, &known, sizeof known));
    }
    return TARC_OK;
}

/* Hosts may have had copies of one build in different places. */
static tarc_status find_in_binary(code_names *names, code_name *wanted, size_t count)
{
    arena memory = {0};
    tarc_status status = TARC_ERROR_NOT_FOUND;
    for (const known_path *known = paths_of(names, wanted->place.identity);
         known && status == TARC_ERROR_NOT_FOUND; known = known->next)
        status = binary_find_names(known->path, wanted, count, &memory);
    for (size_t i = 0; i < count && status == TARC_OK; i++)
        status = add_name(names, wanted[i]);
    arena_free(&memory);
    if (status != TARC_ERROR_NOT_FOUND)
        return status;
    names->nameless += count;
    failure_keep(&names->why, status);
    return TARC_OK;
}

static int by_identity(const void *left, const void *right)
{
    return strcmp(((const code_name *)left)->place.identity,
                  ((const code_name *)right)->place.identity);
}

static tarc_status find_the_rest(code_names *names, const definition_table *definitions)
{
    ARRAY(code_name) wanted = {0};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < definitions->entries.count && status == TARC_OK; i++) {
        const tarc_definition *definition = &definitions->entries.at[i].definition;
        if (definition->kind != TARC_DEFINITION_CODE_REGION)
            continue;
        code_name name = {.place = code_place_of(definitions, definition)};
        if (!names_find(names, &name.place) && paths_of(names, name.place.identity) &&
            !ARRAY_PUSH(wanted, name))
            status = fail_memory();
    }
    SORT(wanted, by_identity);
    for (size_t first = 0, end = 0; first < wanted.count && status == TARC_OK; first = end) {
        while (end < wanted.count && by_identity(&wanted.at[first], &wanted.at[end]) == 0)
            end++;
        status = find_in_binary(names, wanted.at + first, end - first);
    }
    free(wanted.at);
    return status;
}

tarc_status names_gather(code_names *names, const store *archive, const anchor *head,
                         const definition_table *definitions)
{
    TRY(list_paths(names, definitions));
    if (names->paths.count == 0)
        return TARC_OK;
    failure damage = {0};
    failure_keep(&damage, read_stored(names, archive, head));
    if (damage.status == TARC_OK || is_damage(damage.status))
        TRY(find_the_rest(names, definitions));
    return failure_raise(&damage);
}

tarc_status names_complete(const store *archive, const anchor *head,
                           const definition_table *definitions, bool durable)
{
    code_names names = {0};
    tarc_status status = names_gather(&names, archive, head, definitions);
    /* Replacing a damaged file would hide the loss of what cannot be found again. */
    if (status == TARC_OK || (is_damage(status) && names.nameless == 0))
        status = names_store(&names, archive, head, durable);
    names_free(&names);
    return is_damage(status) ? TARC_OK : status;
}
