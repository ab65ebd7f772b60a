/* What only the real library does with an archive. */
#include "unsupported.h"

#define CLOSE_ONLY_REAL(kind)                                                                      \
    ONLY_REAL(OTF2_Archive_Close##kind, (OTF2_Archive * archive, OTF2_##kind * part), archive, part)

#define ONE_FOR_THE_ARCHIVE(kind)                                                                  \
    GET_ONLY_REAL(OTF2_##kind *, OTF2_Archive_Get##kind, (OTF2_Archive * archive), archive)        \
    CLOSE_ONLY_REAL(kind)

#define ONE_FOR_EACH(kind, key_type)                                                               \
    GET_ONLY_REAL(OTF2_##kind *, OTF2_Archive_Get##kind, (OTF2_Archive * archive, key_type key),   \
                  archive, key)                                                                    \
    CLOSE_ONLY_REAL(kind)

ONE_FOR_THE_ARCHIVE(GlobalDefReader)
ONE_FOR_THE_ARCHIVE(GlobalEvtReader)
ONE_FOR_THE_ARCHIVE(GlobalSnapReader)
ONE_FOR_THE_ARCHIVE(MarkerReader)
ONE_FOR_EACH(DefReader, OTF2_LocationRef)
ONE_FOR_EACH(EvtReader, OTF2_LocationRef)
ONE_FOR_EACH(SnapReader, OTF2_LocationRef)
ONE_FOR_EACH(SnapWriter, OTF2_LocationRef)
ONE_FOR_EACH(ThumbReader, uint32_t)

/* clang-format off */
GET_ONLY_REAL(OTF2_ThumbWriter *, OTF2_Archive_GetThumbWriter,
    (OTF2_Archive *archive, const char *name, const char *description, OTF2_ThumbnailType type,
     uint32_t samples, uint32_t metrics, const uint64_t *references),
    archive, name, description, type, samples, metrics, references)

ONLY_REAL(OTF2_Archive_SwitchFileMode, (OTF2_Archive *archive, OTF2_FileMode mode), archive, mode)
ONLY_REAL(OTF2_Archive_GetTraceId, (OTF2_Archive *archive, uint64_t *id), archive, id)
ONLY_REAL(OTF2_Archive_OpenSnapFiles, (OTF2_Archive *archive), archive)
ONLY_REAL(OTF2_Archive_CloseSnapFiles, (OTF2_Archive *archive), archive)
ONLY_REAL(OTF2_Archive_SetNumberOfSnapshots, (OTF2_Archive *archive, uint32_t count),
    archive, count)
ONLY_REAL(OTF2_Archive_SelectLocation, (OTF2_Archive *archive, OTF2_LocationRef location),
    archive, location)
ONLY_REAL(OTF2_Archive_SetHint, (OTF2_Archive *archive, OTF2_Hint hint, void *value),
    archive, hint, value)

ONLY_REAL(OTF2_SnapWriter_GetLocationID, (const OTF2_SnapWriter *writer, OTF2_LocationRef *id),
    writer, id)
ONLY_REAL(OTF2_ThumbWriter_WriteSample,
    (OTF2_ThumbWriter *writer, uint64_t baseline, uint32_t count, const uint64_t *samples),
    writer, baseline, count, samples)
/* clang-format on */
