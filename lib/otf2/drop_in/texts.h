/* The texts about an archive: creator, machine name, description and OTF2's properties. */
#ifndef TARC_OTF2_DROP_IN_TEXTS_H
#define TARC_OTF2_DROP_IN_TEXTS_H

#include "handle.h"
#include "otf2/normalise/properties.h"

typedef struct archive_text {
    char *name, *value;
} archive_text;

/* All zero is empty. */
typedef ARRAY(archive_text) archive_texts;

/* NULL if it was never set. */
const char *texts_find(const archive_texts *texts, const char *name);
void texts_free(archive_texts *texts);

/* An empty value removes a property, which `overwrite` need not allow. */
OTF2_ErrorCode texts_set(archive_texts *texts, const char *name, const char *value, bool overwrite);

/* These answer as OTF2's functions do, with memory that the program frees. */
OTF2_ErrorCode texts_get(const archive_texts *texts, const char *name, char **value);
OTF2_ErrorCode texts_get_property(const archive_texts *texts, const char *name, char **value);
OTF2_ErrorCode texts_list_properties(const archive_texts *texts, uint32_t *count, char ***names);

#endif
