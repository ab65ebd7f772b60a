/* What only the real library's readers do. */
#include "otf2/drop_in/unsupported.h"
#include "callbacks.h"

#define CLOSE_ONLY_REAL(kind)                                                                      \
    ONLY_REAL(OTF2_Reader_Close##kind, (OTF2_Reader * reader, OTF2_##kind * part), reader, part)

#define SNAPSHOT_READER(kind)                                                                      \
    CLOSE_ONLY_REAL(kind)                                                                          \
    ONLY_REAL(OTF2_##kind##_SetCallbacks,                                                          \
              (OTF2_##kind * reader, const OTF2_##kind##Callbacks *callbacks, void *data), reader, \
              FOR_REAL(callbacks), data)                                                           \
    ONLY_REAL(OTF2_##kind##_ReadSnapshots,                                                         \
              (OTF2_##kind * reader, uint64_t most, uint64_t * count), reader, most, count)

SNAPSHOT_READER(SnapReader)
SNAPSHOT_READER(GlobalSnapReader)
CLOSE_ONLY_REAL(ThumbReader)
CLOSE_ONLY_REAL(MarkerWriter)

/* clang-format off */
GET_ONLY_REAL(OTF2_SnapReader *, OTF2_Reader_GetSnapReader,
    (OTF2_Reader *reader, OTF2_LocationRef location), reader, location)
GET_ONLY_REAL(OTF2_GlobalSnapReader *, OTF2_Reader_GetGlobalSnapReader, (OTF2_Reader *reader),
    reader)
GET_ONLY_REAL(OTF2_ThumbReader *, OTF2_Reader_GetThumbReader,
    (OTF2_Reader *reader, uint32_t number), reader, number)
GET_ONLY_REAL(OTF2_MarkerWriter *, OTF2_Reader_GetMarkerWriter, (OTF2_Reader *reader), reader)

ONLY_REAL(OTF2_Reader_OpenSnapFiles, (OTF2_Reader *reader), reader)
ONLY_REAL(OTF2_Reader_CloseSnapFiles, (OTF2_Reader *reader), reader)
ONLY_REAL(OTF2_SnapReader_GetLocationID, (const OTF2_SnapReader *reader, OTF2_LocationRef *id),
    reader, id)
ONLY_REAL(OTF2_SnapReader_Seek, (OTF2_SnapReader *reader, uint64_t time, bool *found),
    reader, time, found)
ONLY_REAL(OTF2_ThumbReader_GetHeader,
    (OTF2_ThumbReader *reader, char **const name, char **const description,
     OTF2_ThumbnailType *type, uint32_t *samples, uint32_t *metrics, uint64_t **references),
    reader, name, description, type, samples, metrics, references)
ONLY_REAL(OTF2_ThumbReader_ReadSample,
    (OTF2_ThumbReader *reader, uint64_t *baseline, uint32_t count, uint64_t *samples),
    reader, baseline, count, samples)
ONLY_REAL(OTF2_EvtReader_TimeStampRewrite, (OTF2_EvtReader *reader, OTF2_TimeStamp time),
    reader, time)
ONLY_REAL(OTF2_EvtReader_ReadEventsBackward,
    (OTF2_EvtReader *reader, uint64_t most, uint64_t *count), reader, most, count)
/* clang-format on */
