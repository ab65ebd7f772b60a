/* CodeRegions as readers see them: plain Regions, and attributes that say where a call was made. */
#ifndef TARC_READ_SITES_H
#define TARC_READ_SITES_H

#include "read/reader.h"

/* Fills `names`, and lists what is amiss with them. */
tarc_status reader_find_names(tarc_reader *reader);

/* Gives a CodeRegion of the source its unified Region, and a call its entry in `sites`. */
tarc_status sites_adopt(tarc_reader *reader, id_source *source, const tarc_definition *region);

#endif
