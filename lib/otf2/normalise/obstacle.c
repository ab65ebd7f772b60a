#include "otf2/normalise/obstacle.h"

#include <string.h>

const char *obstacle_to_as_written(const tarc_reader *reader)
{
    const tarc_property *property;
    const tarc_location_info *location;
    if (!tarc_reader_summary(reader)->complete)
        return "the archive is unfinished or damaged";
    for (size_t i = 0; (property = tarc_reader_property(reader, i)); i++)
        if (strcmp(property->name, TARC_PROPERTY_SALVAGED) == 0)
            return "the archive was made from an unfinished or damaged one";
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        if (location->events && !tarc_reader_find(reader, TARC_SPACE_LOCATION, location->id))
            return "a location is not defined";
    return NULL;
}
