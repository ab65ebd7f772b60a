/* Which tarc archive the path of an OTF2 anchor file stands for. */
#ifndef TARC_OTF2_DROP_IN_ANCHOR_H
#define TARC_OTF2_DROP_IN_ANCHOR_H

#include "support/path.h"

#include <tarc/reader.h>

/* Then it is an OTF2 archive's. An empty one is there only for a program that looks for one. */
bool anchor_has_contents(const char *anchor);

/* TARC_ERROR_NOT_FOUND if it stands for none, and so is libotf2's affair. */
tarc_status anchor_open(const char *anchor, file_path *path, tarc_reader **archive);

#endif
