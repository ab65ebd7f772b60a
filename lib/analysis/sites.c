#include "analysis/sites.h"

#include <string.h>
#include <tarc/records.h>

site_attributes site_attributes_of(const tarc_reader *reader)
{
    site_attributes found = {TARC_NO_ID, TARC_NO_ID};
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++) {
        if (definition->kind != TARC_DEFINITION_ATTRIBUTE)
            continue;
        tarc_id id = tarc_as_attribute(definition).self;
        const char *name = tarc_reader_name(reader, TARC_SPACE_ATTRIBUTE, id);
        if (name && strcmp(name, TARC_ATTRIBUTE_CALLER) == 0)
            found.caller = id;
        if (name && strcmp(name, TARC_ATTRIBUTE_SOURCE) == 0)
            found.source = id;
    }
    return found;
}

tarc_site tarc_site_of(const tarc_reader *reader, uint64_t site)
{
    tarc_id caller = (tarc_id)(site >> 32) - 1, source = (tarc_id)site - 1;
    tarc_site found = {.caller = tarc_reader_name(reader, TARC_SPACE_STRING, caller)};
    const tarc_definition *place =
        tarc_reader_find(reader, TARC_SPACE_SOURCE_CODE_LOCATION, source);
    if (place) {
        tarc_source_code_location_fields fields = tarc_as_source_code_location(place);
        found.file = tarc_reader_name(reader, TARC_SPACE_STRING, fields.file);
        found.line = fields.line_number;
    }
    return found;
}
