/* The marker writer. */
#include "definitions.h"

#include "otf2/markers.h"

OTF2_MarkerWriter *OTF2_Archive_GetMarkerWriter(OTF2_Archive *archive)
{
    if (!is_ours(archive))
        return CALL_REAL_OR(NULL, OTF2_Archive_GetMarkerWriter, archive);
    if (archive->rank != 0) {
        FAIL(OTF2_ERROR_INVALID_CALL, "only rank 0 writes markers; this is rank %u", archive->rank);
        return NULL;
    }
    archive->markers.open = true;
    return &archive->markers;
}

OTF2_ErrorCode OTF2_MarkerWriter_WriteDefMarker(OTF2_MarkerWriter *writer, OTF2_MarkerRef self,
                                                const char *group, const char *category,
                                                OTF2_MarkerSeverity severity)
{
    FORWARD_FOREIGN(OTF2_MarkerWriter_WriteDefMarker, writer, self, group, category, severity);
    if (!group || !category)
        return FAIL_NULL();
    marker_record record;
    if (!make_marker_kind(&record, self, group, category, severity))
        return FAIL_MEMORY();
    OTF2_ErrorCode code = declare(writer->archive, writer->open, &record.definition);
    free(record.own_text);
    return code;
}

OTF2_ErrorCode OTF2_MarkerWriter_WriteMarker(OTF2_MarkerWriter *writer, OTF2_TimeStamp time,
                                             OTF2_TimeStamp duration, OTF2_MarkerRef kind,
                                             OTF2_MarkerScope scope, uint64_t scope_id,
                                             const char *text)
{
    FORWARD_FOREIGN(OTF2_MarkerWriter_WriteMarker, writer, time, duration, kind, scope, scope_id,
                    text);
    if (!text)
        return FAIL_NULL();
    marker_record record;
    make_marker(&record, time, duration, kind, scope, scope_id, text);
    return declare(writer->archive, writer->open, &record.definition);
}
