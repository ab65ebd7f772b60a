/* Where calls were made, as the attributes of their Enter say. */
#ifndef TARC_ANALYSIS_SITES_H
#define TARC_ANALYSIS_SITES_H

#include <tarc/analysis/walk.h>

/* Either is TARC_NO_ID if the archive has no such attribute. */
typedef struct site_attributes {
    tarc_id caller, source;
} site_attributes;

site_attributes site_attributes_of(const tarc_reader *reader);

/* As TARC_SITE() gives it. */
static inline uint64_t site_of(const site_attributes *known, const tarc_event *enter)
{
    tarc_id caller = TARC_NO_ID, source = TARC_NO_ID;
    for (uint32_t i = 0; i < enter->attribute_count; i++) {
        const tarc_attribute *attribute = &enter->attributes[i];
        if (attribute->id == known->caller && attribute->type == TARC_TYPE_STRING)
            caller = (tarc_id)attribute->value;
        if (attribute->id == known->source && attribute->type == TARC_TYPE_SOURCE_CODE_LOCATION)
            source = (tarc_id)attribute->value;
    }
    return TARC_SITE(caller, source);
}

#endif
