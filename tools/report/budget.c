#include "budget.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

json_object *page_lines(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    while (length > 0 && (text[length] & 0xc0) == 0x80) /* inside a character */
        length--;
    char *kept = format_text("%.*s%s", (int)length, text, text[length] ? "..." : "");
    json_object *string = json_text(kept);
    free(kept);
    return string;
}

json_object *page_text(const char *text, size_t most)
{
    if (!text)
        return NULL;
    char *safe = terminal_text(text);
    json_object *string = page_lines(safe, most);
    free(safe);
    return string;
}

size_t page_bytes(json_object *value)
{
    char *line = json_line(json_object_get(value));
    size_t bytes = 0;
    for (const char *next = line; *next; next++)
        bytes += *next == '<' ? strlen("\\u003c") : 1;
    free(line);
    return bytes;
}
