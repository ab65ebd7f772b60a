/* Whether an archive with its caller's ids can be given to OTF2's readers as it was written. */
#ifndef TARC_OTF2_NORMALISE_OBSTACLE_H
#define TARC_OTF2_NORMALISE_OBSTACLE_H

#include <tarc/reader.h>

/* Why not, as far as shows without reading events; or NULL. */
const char *obstacle_to_as_written(const tarc_reader *reader);

#endif
