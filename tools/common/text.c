#include "text.h"

#include "memory.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { LONGEST_ESCAPE = sizeof "\\xff" - 1 };

char *format_text_list(const char *format, va_list arguments)
{
    char *text = NULL;
    return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_list(format, arguments);
    va_end(arguments);
    return text;
}

FILE *text_begin(text_buffer *buffer)
{
    return buffer->stream = must_have(open_memstream(&buffer->text, &buffer->size));
}

char *text_end(text_buffer *buffer)
{
    return must_have(fclose(buffer->stream) == 0 ? buffer->text : NULL);
}

/* The length of the first character, or 0 if it is not valid. glibc takes more than Unicode has. */
static size_t decode(const char *text, wchar_t *character)
{
    mbstate_t state = {0};
    size_t length = mbrtowc(character, text, strnlen(text, 4), &state);
    bool valid = length <= 4 && *character <= 0x10ffff && (*character & ~0x7ff) != 0xd800;
    return valid ? length : 0;
}

static bool is_harmless(wchar_t character)
{
    bool reorders = (character >= 0x202a && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    return iswprint((wint_t)character) && !reorders;
}

static char *escape(const char *text, bool quoted)
{
    char *result = allocate(strlen(text) + 1, LONGEST_ESCAPE);
    char *end = stpcpy(result, quoted ? "\"" : "");
    while (*text) {
        wchar_t character = 0;
        size_t length = decode(text, &character);
        if (length == 0 || !is_harmless(character)) {
            end += snprintf(end, LONGEST_ESCAPE + 1, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (quoted && (character == '"' || character == '\\'))
            *end++ = '\\';
        end = mempcpy(end, text, length);
        text += length;
    }
    if (quoted)
        *end = '"';
    return result;
}

char *substituted(const char *text, const char *part, const char *by)
{
    text_buffer buffer;
    FILE *stream = text_begin(&buffer);
    for (const char *found; (found = strstr(text, part)); text = found + strlen(part))
        (void)fprintf(stream, "%.*s%s", (int)(found - text), text, by);
    (void)fputs(text, stream);
    return text_end(&buffer);
}

char *terminal_text(const char *text)
{
    return escape(text, false);
}

char *quoted_text(const char *text)
{
    return escape(text, true);
}

char *valid_utf8(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    char *result = allocate(strlen(text) + 1, sizeof replacement - 1);
    for (char *end = result; *text;) {
        wchar_t character = 0;
        size_t length = decode(text, &character);
        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += length ? length : 1;
    }
    return result;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        wchar_t character = 0;
        size_t length = decode(text, &character);
        width += length ? (size_t)abs(wcwidth(character)) : 1;
        text += length ? length : 1;
    }
    return width;
}

void print_line(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = format_text_list(format, arguments);
    va_end(arguments);
    char *safe = terminal_text(line);
    (void)fprintf(stream, "%s\n", safe);
    free(safe);
    free(line);
}
