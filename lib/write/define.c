/* Checks definitions, gives them their ids and journals them. */
#include "defs/table.h"
#include "write/archive.h"

#include <errno.h>
#include <inttypes.h>
#include <tarc/define.h>
#include <tarc/reader.h>

enum { FEWEST_VALUES_TO_SHARE = 32 };

static tarc_status refuse(const tarc_kind *kind, const char *reason)
{
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "cannot store this %s definition: %s", kind->name,
                          reason);
}

static tarc_status check_shape(const tarc_definition *definition)
{
    const tarc_kind *kind = definition ? tarc_kind_of(definition->kind) : NULL;
    if (!kind || kind->flags & TARC_KIND_EVENT)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "that is no kind of definition");
    if (!definition->fields || (definition->item_count > 0 && !definition->items))
        return refuse(kind, "its values are NULL");
    if (definition->item_count > kind->max_items)
        return tarc_set_error(TARC_ERROR_LIMIT, 0,
                              "a %s definition has %" PRIu32 " items, and the limit is %" PRIu32,
                              kind->name, definition->item_count, kind->max_items);
    if (!(kind->flags & TARC_KIND_TEXT))
        return TARC_OK;
    if (!definition->text)
        return refuse(kind, "its text is NULL");
    if (strnlen(definition->text, TARC_MAX_TEXT_BYTES + 1) > TARC_MAX_TEXT_BYTES)
        return tarc_set_error(TARC_ERROR_LIMIT, 0, "a string is longer than the limit of %u bytes",
                              TARC_MAX_TEXT_BYTES);
    return TARC_OK;
}

static tarc_status check_definable(const tarc_archive *archive, const tarc_definition *definition)
{
    TRY(check_shape(definition));
    const tarc_kind *kind = builtin_kinds[definition->kind];
    if (archive->options.caller_ids)
        return refuse(kind, "with caller_ids, definitions go to tarc_declare()");
    if (kind->flags & TARC_KIND_LOCAL)
        return refuse(kind, "it belongs to one location, and goes to tarc_declare_local()");
    if (definition->kind != TARC_DEFINITION_GROUP)
        return TARC_OK;
    uint64_t type = definition->fields[GROUP_TYPE_FIELD];
    bool is_team = type == TARC_GROUP_TYPE_COMM_LOCATIONS &&
                   definition->fields[GROUP_PARADIGM_FIELD] != TARC_PARADIGM_MPI;
    if ((lists_all_ranks(definition) && !is_team) || type == TARC_GROUP_TYPE_COMM_GROUP)
        return refuse(kind, "no process knows the others' locations, so use a RankGroup");
    return TARC_OK;
}

static tarc_status check_references(const tarc_archive *archive, const tarc_definition *definition)
{
    const tarc_kind *kind = builtin_kinds[definition->kind];
    size_t count = kind_value_count(kind, definition->item_count);
    for (size_t i = kind->space != TARC_SPACE_NONE; i < count; i++) {
        tarc_value value = tarc_value_at(kind, definition->fields, definition->items, i);
        if (value.space != TARC_SPACE_NONE && value.bits >= archive->next_id[value.space] &&
            value.bits != tarc_space_undefined(value.space))
            return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                                  "the %s of a %s definition is %s %" PRIu64
                                  ", which this archive handle has not defined",
                                  value.field->name, kind->name, tarc_space_name(value.space),
                                  value.bits);
    }
    return TARC_OK;
}

static tarc_status journal_new(tarc_archive *archive, const tarc_definition *definition,
                               const tarc_key *key, uint64_t *id)
{
    TRY(check_references(archive, definition));
    const tarc_kind *kind = builtin_kinds[definition->kind];
    uint64_t fields[MAX_KIND_FIELDS], none = 0;
    uint64_t *next_id = kind->space == TARC_SPACE_NONE ? &none : &archive->next_id[kind->space];
    if (*next_id >= TARC_UNRESOLVED - 1 || *next_id >= tarc_space_undefined(kind->space))
        return tarc_set_error(TARC_ERROR_LIMIT, 0, "there are too many %s definitions", kind->name);
    record item = record_of_definition(definition, key ? RECORD_KEYED : 0);
    item.values = memcpy(fields, definition->fields, kind->field_count * sizeof *fields);
    if (kind->space != TARC_SPACE_NONE)
        fields[0] = *next_id;
    if (key)
        item.key = *key;
    TRY(journal_add(&archive->journal, &item));
    *id = (*next_id)++;
    return TARC_OK;
}

static tarc_status define_locked(tarc_archive *archive, const tarc_definition *definition,
                                 const tarc_key *key, bool remember, uint64_t *id)
{
    bool identity = builtin_kinds[definition->kind]->flags & TARC_KIND_IDENTITY;
    tarc_key used_key = key ? *key : (tarc_key){0};
    /* Counting up from the part's random id keeps them unique, and they compress. */
    if (identity && !key)
        used_key =
            (tarc_key){archive->place.id.low + ++archive->unnamed_keys, archive->place.id.high};
    if (identity && !remember)
        return journal_new(archive, definition, &used_key, id);
    tarc_key print = definition_fingerprint(definition, used_key);
    if (key_map_get(&archive->id_by_fingerprint, print, id))
        return TARC_OK;
    TRY(journal_new(archive, definition, identity ? &used_key : NULL, id));
    return key_map_put(&archive->id_by_fingerprint, print, *id) ? TARC_OK : fail_memory();
}

tarc_status archive_define(tarc_archive *archive, const tarc_definition *definition,
                           const tarc_key *key, bool remember, uint64_t *id)
{
    uint64_t chosen = UINT64_MAX;
    if (id)
        *id = chosen;
    TRY(archive_check(archive));
    int saved_errno = errno;
    tarc_status status = check_definable(archive, definition);
    archive_lock(archive);
    if (status == TARC_OK)
        status = define_locked(archive, definition, key, remember, &chosen);
    failure_keep(&archive->first_failure, status);
    archive_unlock(archive);
    if (id && status == TARC_OK)
        *id = chosen;
    errno = saved_errno;
    return status;
}

tarc_status tarc_define(tarc_archive *archive, const tarc_definition *definition,
                        const tarc_key *key, uint64_t *id)
{
    return archive_define(archive, definition, key, false, id);
}

static tarc_status check_declarable(const tarc_archive *archive, const tarc_definition *definition,
                                    bool local)
{
    TRY(check_shape(definition));
    const tarc_kind *kind = builtin_kinds[definition->kind];
    if (!local && !archive->options.caller_ids)
        return refuse(kind, "tarc_declare() needs the option caller_ids");
    if (kind->flags & TARC_KIND_NOT_OTF2 && kind->number != TARC_DEFINITION_MARKER_KIND &&
        kind->number != TARC_DEFINITION_MARKER)
        return refuse(kind, "it can only be defined, not declared");
    if (kind->flags & (local ? TARC_KIND_GLOBAL : TARC_KIND_LOCAL))
        return refuse(kind, local ? "it cannot belong to one location" : "it needs a location");
    return TARC_OK;
}

/* Score-P gives each thread of a process the same mapping tables. Two frames get one in full, so
 * that damage to either costs only the threads that it has. */
static tarc_status journal_once(tarc_archive *archive, record item, tarc_key print)
{
    const uint64_t in_two_frames = UINT64_MAX, *frames = &archive->journal.file.frames;
    int saved_errno = errno;
    archive_lock(archive);
    uint64_t where;
    bool known = key_map_get(&archive->long_declarations, print, &where);
    bool repeated = known && (where == in_two_frames || where == *frames);
    item.flags |= RECORD_KEYED | (repeated ? RECORD_REPEATED : 0);
    item.key = print;
    item.item_value_count *= !repeated;
    tarc_status status = journal_add(&archive->journal, &item);
    if (status == TARC_OK && !repeated)
        (void)key_map_put(&archive->long_declarations, print, known ? in_two_frames : *frames);
    archive_unlock(archive);
    errno = saved_errno;
    return archive_note(archive, status);
}

static tarc_status declare(tarc_archive *archive, const tarc_definition *definition, bool local,
                           uint64_t location)
{
    TRY(archive_check(archive));
    TRY(archive_note(archive, check_declarable(archive, definition, local)));
    record item = record_of_definition(definition, RECORD_DECLARED | (local ? RECORD_LOCAL : 0));
    item.location = location;
    if (local && item.item_value_count >= FEWEST_VALUES_TO_SHARE)
        return journal_once(archive, item,
                            tarc_key_derive((tarc_key){item.kind, 0}, item.items,
                                            item.item_value_count * sizeof *item.items));
    return archive_journal(archive, &item);
}

tarc_status tarc_declare(tarc_archive *archive, const tarc_definition *definition)
{
    return declare(archive, definition, false, 0);
}

tarc_status tarc_declare_local(tarc_archive *archive, uint64_t location,
                               const tarc_definition *definition)
{
    return declare(archive, definition, true, location);
}

static tarc_status set_property(tarc_archive *archive, const char *name, const char *value)
{
    bytes text = {0};
    tarc_status status = TARC_OK;
    for (int i = 0; i < 2 && status == TARC_OK; i++) {
        tarc_definition string = {TARC_DEFINITION_STRING, 0, &(uint64_t){0}, NULL,
                                  i ? value : name};
        if ((status = check_shape(&string)) == TARC_OK)
            bytes_append(&text, string.text, strlen(string.text) + 1);
    }
    if (status == TARC_OK && (status = bytes_status(&text)) == TARC_OK)
        status = archive_journal(archive, &(record){.kind = STATEMENT_PROPERTY,
                                                    .text = (const char *)text.data,
                                                    .text_size = text.size});
    bytes_free(&text);
    return archive_note(archive, status);
}

tarc_status tarc_set_property(tarc_archive *archive, const char *name, const char *value)
{
    TRY(archive_check(archive));
    return SHELTERED(set_property, archive, name, value);
}
