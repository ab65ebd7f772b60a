#include "names.h"

#include "text.h"

#include <inttypes.h>

char *name_or_number(const tarc_reader *reader, tarc_space space, uint64_t id)
{
    const char *name = tarc_reader_name(reader, space, id);
    if (name && *name)
        return format_text("%s", name);
    return format_text("%s %" PRIu64,
                       space == TARC_SPACE_COMM ? "communicator" : tarc_space_name(space), id);
}

char *counter_name_or_number(const tarc_counter_info *counter, tarc_id metric, size_t index)
{
    if (counter->name)
        return format_text("%s", counter->name);
    return counter->member != TARC_NO_ID ? format_text("counter %" PRIu32, counter->member)
                                         : format_text("metric %" PRIu32 ".%zu", metric, index);
}

const char *enumerator_name(uint32_t kind, size_t field, uint64_t value)
{
    for (const tarc_enumerator *at = tarc_kind_of(kind)->fields[field].enumerators; at->name; at++)
        if (at->value == value)
            return at->name;
    return "unknown";
}
