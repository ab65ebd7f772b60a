#include "phrases.h"

#include "budget.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

uint32_t phrase_of(phrases *self, const char *text)
{
    tarc_key key = tarc_key_derive((tarc_key){0}, text, strlen(text));
    uint64_t number = 0;
    if (key_map_get(&self->by_text, key, &number) ||
        self->bytes + (size_t)8 * LONGEST_NAME > PHRASE_BYTES)
        return (uint32_t)number;
    self->bytes += page_bytes(json_append(self->list, page_text(text, LONGEST_NAME))) + 1;
    return (uint32_t)(map_insert(&self->by_text, key)->number =
                          json_object_array_length(self->list));
}

uint32_t phrase_of_site(phrases *self, tarc_site site)
{
    if (!site.caller && !site.file)
        return 0;
    text_buffer buffer;
    FILE *stream = text_begin(&buffer);
    (void)fputs("called", stream);
    if (site.file)
        (void)fprintf(stream, " at %s:%" PRIu32, basename(site.file), site.line);
    if (site.caller)
        (void)fprintf(stream, " by %s", site.caller);
    char *text = text_end(&buffer);
    uint32_t number = phrase_of(self, text);
    free(text);
    return number;
}

uint32_t phrase_of_site_number(phrases *self, uint64_t site)
{
    uint64_t number;
    if (!key_map_get(&self->by_site, (tarc_key){site, 0}, &number)) {
        number = phrase_of_site(self, tarc_site_of(self->reader, site));
        map_insert(&self->by_site, (tarc_key){site, 0})->number = number;
    }
    return (uint32_t)number;
}

void phrases_free(phrases *self)
{
    key_map_free(&self->by_text);
    key_map_free(&self->by_site);
}
