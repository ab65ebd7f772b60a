/* Definition writers. */
#ifndef TARC_OTF2_DROP_IN_DEFINITIONS_H
#define TARC_OTF2_DROP_IN_DEFINITIONS_H

#include "state.h"

/* For a writer of global definitions or of markers, which is `open` or not. */
OTF2_ErrorCode declare(OTF2_Archive *archive, bool open, const tarc_definition *definition);

OTF2_ErrorCode write_global_definition(OTF2_GlobalDefWriter *writer,
                                       const tarc_definition *definition);
OTF2_ErrorCode write_local_definition(OTF2_DefWriter *writer, const tarc_definition *definition);

#endif
