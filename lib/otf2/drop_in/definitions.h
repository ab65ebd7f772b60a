/* Definition writers. */
#ifndef TARC_OTF2_DROP_IN_DEFINITIONS_H
#define TARC_OTF2_DROP_IN_DEFINITIONS_H

#include "state.h"

OTF2_ErrorCode write_global_definition(OTF2_GlobalDefWriter *writer,
                                       const tarc_definition *definition);
OTF2_ErrorCode write_local_definition(OTF2_DefWriter *writer, const tarc_definition *definition);

#endif
