#include "origin.h"

#include <string.h>

static const char *property_value(const tarc_reader *reader, const char *name)
{
    const tarc_property *property;
    for (size_t i = 0; (property = tarc_reader_property(reader, i)); i++)
        if (strcmp(property->name, name) == 0)
            return property->value;
    return NULL;
}

const char *archive_salvaged_from(const tarc_reader *reader)
{
    return property_value(reader, "salvaged_from");
}

bool archive_is_of_unfinished_job(const tarc_reader *reader)
{
    return property_value(reader, "job_unfinished") != NULL;
}
