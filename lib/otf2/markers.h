/* OTF2's markers, which tarc keeps as definitions. For conversion and the drop-in alike. */
#ifndef TARC_OTF2_MARKERS_H
#define TARC_OTF2_MARKERS_H

#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/records.h>

/* A Marker has a reference for each scope but the global one, in the order of their numbers. */
enum { MARKER_SCOPE_FIELD = 3, MARKER_FIELDS = MARKER_SCOPE_FIELD + OTF2_MARKER_SCOPE_COMM + 1 };

typedef struct marker_record {
    tarc_definition definition;
    uint64_t fields[MARKER_FIELDS];
    char *own_text; /* to be freed */
} marker_record;

/* False if memory ran out. */
static inline bool make_marker_kind(marker_record *made, OTF2_MarkerRef self, const char *group,
                                    const char *category, OTF2_MarkerSeverity severity)
{
    *made = (marker_record){.fields = {self, severity, strlen(group)}};
    if (asprintf(&made->own_text, "%s%s", group, category) < 0)
        return false;
    made->definition =
        (tarc_definition){TARC_DEFINITION_MARKER_KIND, 0, made->fields, NULL, made->own_text};
    return true;
}

static inline void make_marker(marker_record *made, OTF2_TimeStamp time, OTF2_TimeStamp duration,
                               OTF2_MarkerRef kind, OTF2_MarkerScope scope, uint64_t scope_id,
                               const char *text)
{
    *made = (marker_record){.definition = {TARC_DEFINITION_MARKER, 0, made->fields, NULL, text},
                            .fields = {time, duration, kind, scope}};
    const tarc_field *fields = tarc_kind_of(TARC_DEFINITION_MARKER)->fields;
    for (int i = MARKER_SCOPE_FIELD + 1; i < MARKER_FIELDS; i++)
        made->fields[i] = tarc_space_undefined(fields[i].space) &
                          (i == MARKER_SCOPE_FIELD + scope ? scope_id : UINT64_MAX);
}

static inline uint64_t marker_scope_id(const tarc_definition *marker)
{
    uint64_t scope = marker->fields[MARKER_SCOPE_FIELD];
    return scope == OTF2_MARKER_SCOPE_GLOBAL || scope > OTF2_MARKER_SCOPE_COMM
               ? OTF2_UNDEFINED_UINT64
               : marker->fields[MARKER_SCOPE_FIELD + scope];
}

/* A copy of a MarkerKind's group, or NULL. The category is what follows it in the text. */
static inline char *marker_group(const tarc_definition *kind)
{
    return strndup(kind->text, tarc_as_marker_kind(kind).group_bytes);
}

#endif
