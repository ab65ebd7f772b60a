/* An archive's properties, as the texts and properties of an OTF2 anchor. */
#ifndef TARC_OTF2_NORMALISE_PROPERTIES_H
#define TARC_OTF2_NORMALISE_PROPERTIES_H

#include <stdbool.h>

/* The properties that hold texts of an OTF2 anchor. OTF2's own names have "::". The creator is one
 * only where it came after the archive was opened. */
#define CREATOR_PROPERTY "creator"
#define MACHINE_NAME_PROPERTY "machine_name"
#define DESCRIPTION_PROPERTY "description"

bool is_anchor_text(const char *name);

/* Two or more words of letters, digits and _, joined by "::". */
bool is_otf2_property_name(const char *name);

/* In capitals, as OTF2 keeps it. A name that OTF2 would refuse gets "TARC::" in front, and _ for
 * other characters. The caller frees it. NULL if memory ran out. */
char *otf2_property_name(const char *name);

#endif
