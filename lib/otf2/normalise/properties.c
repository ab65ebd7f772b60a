#include "otf2/normalise/properties.h"

#include <stdio.h>
#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

bool is_anchor_text(const char *name)
{
    return strcmp(name, CREATOR_PROPERTY) == 0 || strcmp(name, MACHINE_NAME_PROPERTY) == 0 ||
           strcmp(name, DESCRIPTION_PROPERTY) == 0;
}

bool is_otf2_property_name(const char *name)
{
    for (int words = 1;; words++) {
        size_t length = strspn(name, LETTERS);
        if (length == 0 || strncmp(name + length, "::", 2) != 0)
            return length > 0 && words > 1 && name[length] == '\0';
        name += length + 2;
    }
}

char *otf2_property_name(const char *name)
{
    const char *prefix = is_otf2_property_name(name) ? "" : "TARC::";
    char *result;
    if (asprintf(&result, "%s%s", prefix, name) < 0)
        return NULL;
    for (char *letter = result + strlen(prefix); *letter; letter++) {
        if (*letter >= 'a' && *letter <= 'z') /* toupper() would depend on the locale */
            *letter = (char)(*letter - 'a' + 'A');
        else if (*prefix && !strchr(LETTERS, *letter))
            *letter = '_';
    }
    return result;
}
