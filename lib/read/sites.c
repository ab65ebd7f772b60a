#include "read/sites.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <tarc/records.h>

tarc_status reader_find_names(tarc_reader *reader)
{
    code_names *names = &reader->names;
    TRY(reader_tolerate(
        reader, names_gather(names, &reader->files, &reader->head, &reader->contents.definitions)));
    return names->nameless == 0
               ? TARC_OK
               : reader_note(reader, TARC_PROBLEM_NOTE,
                             "places in the code that have only a file and an offset: %zu; %s",
                             names->nameless, names->why.message);
}

/* Defines things one after another, and keeps the first failure. */
typedef struct {
    definition_table *table;
    tarc_status status;
} definer;

static uint64_t define(definer *self, uint32_t kind, const uint64_t *fields, const char *text)
{
    uint64_t id = TARC_NO_ID;
    if (self->status == TARC_OK)
        self->status = table_intern(self->table, &(tarc_definition){kind, 0, fields, NULL, text},
                                    (tarc_key){0}, &id);
    return id;
}

static uint64_t string(definer *self, const char *text)
{
    return define(self, TARC_DEFINITION_STRING, &(uint64_t){0}, text);
}

static __attribute__((format(printf, 2, 3))) uint64_t formatted(definer *self, const char *format,
                                                                ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        self->status = fail_memory();
        return TARC_NO_ID;
    }
    uint64_t id = string(self, text);
    free(text);
    return id;
}

static tarc_attribute attribute(definer *self, const char *name, const char *description,
                                tarc_type type, uint64_t value)
{
    uint64_t fields[] = {0, string(self, name), 0, type};
    fields[2] = string(self, description);
    return (tarc_attribute){(tarc_id)define(self, TARC_DEFINITION_ATTRIBUTE, fields, NULL), type,
                            value};
}

static call_site define_site(definer *self, const code_name *name)
{
    call_site site = {.count = 1};
    site.attributes[0] = attribute(self, TARC_ATTRIBUTE_CALLER, "the function that made the call",
                                   TARC_TYPE_STRING, string(self, name->function));
    if (!*name->file)
        return site;
    uint64_t source = define(self, TARC_DEFINITION_SOURCE_CODE_LOCATION,
                             (uint64_t[]){0, string(self, name->file), (uint32_t)name->line}, NULL);
    site.attributes[site.count++] =
        attribute(self, TARC_ATTRIBUTE_SOURCE, "where the call was made",
                  TARC_TYPE_SOURCE_CODE_LOCATION, source);
    return site;
}

static uint64_t region_name(definer *self, const code_name *name)
{
    const char *region = name->place.region;
    if (name->place.use != TARC_CODE_CONSTRUCT)
        return string(self, name->place.use == TARC_CODE_FUNCTION ? name->function : region);
    if (name->line == 0)
        return formatted(self, "%s in %s", region, name->function);
    return formatted(self, "%s in %s at %s:%" PRIu64, region, name->function, basename(name->file),
                     name->line);
}

/* Without a file, it is the address that keeps two functions of one name apart. */
static uint64_t define_region(definer *self, tarc_code_region_fields written, const code_name *name,
                              const char *address)
{
    bool is_call = written.use != TARC_CODE_CONSTRUCT && written.use != TARC_CODE_FUNCTION;
    uint64_t own = region_name(self, name);
    uint64_t symbol = *name->symbol ? string(self, name->symbol) : own;
    uint64_t description = string(self, is_call || *name->file ? "" : address);
    uint64_t file = string(self, is_call ? "" : name->file);
    return define(self, TARC_DEFINITION_REGION,
                  (uint64_t[]){0, own, symbol, description, written.region_role, written.paradigm,
                               TARC_REGION_FLAG_NONE, file, is_call ? 0 : (uint32_t)name->line, 0},
                  NULL);
}

tarc_status sites_adopt(tarc_reader *reader, id_source *source, const tarc_definition *region)
{
    tarc_code_region_fields written = tarc_as_code_region(region);
    code_name name = {code_place_of(source->table, region), "", "", "", 0};
    const code_name *known = names_find(&reader->names, &name.place);
    char address[NAME_MAX + sizeof "+0xffffffffffffffff"];
    (void)snprintf(address, sizeof address, "%.*s+0x%" PRIx64, NAME_MAX,
                   basename(names_path(&reader->names, &name.place)), written.offset);
    name = known ? *known : name;
    name.function = *name.function ? name.function : address;

    definer self = {&reader->unified, TARC_OK};
    uint64_t id = define_region(&self, written, &name, address);
    call_site site = written.use == TARC_CODE_CALL ? define_site(&self, &name) : (call_site){0};
    TRY(self.status);
    NEED(id_map_put(&source->unified.spaces[TARC_SPACE_REGION], written.self, id));
    if (site.count > 0)
        NEED(id_map_put(&source->site_by_region, written.self, reader->sites.count) &&
             ARRAY_PUSH(reader->sites, site));
    return TARC_OK;
}
