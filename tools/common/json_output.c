#include "json_output.h"

#include "memory.h"
#include "text.h"
#include "units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

json_object *json_new_object(void)
{
    return must_have(json_object_new_object());
}

json_object *json_text(const char *text)
{
    if (!text)
        return NULL;
    char *valid = valid_utf8(text);
    json_object *string = must_have(json_object_new_string(valid));
    free(valid);
    return string;
}

json_object *json_count(uint64_t count)
{
    if (count <= INT64_MAX)
        return must_have(json_object_new_int64((int64_t)count));
    /* json-c 0.13 has no unsigned numbers, but prints the digits that it is given. */
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, count);
    return must_have(json_object_new_double_s((double)count, digits));
}

json_object *json_real(double number)
{
    if (!isfinite(number))
        return NULL;
    return must_have(json_object_new_double_s(number, exact_real(number).text));
}

json_object *json_put(json_object *object, const char *key, json_object *value)
{
    if (json_object_object_add_ex(object, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT) != 0)
        must_have(NULL);
    return value;
}

json_object *json_append(json_object *array, json_object *value)
{
    if (json_object_array_add(array, value) != 0)
        must_have(NULL);
    return value;
}

json_object *json_put_array(json_object *object, const char *key)
{
    return json_put(object, key, must_have(json_object_new_array()));
}

void json_put_flag(json_object *object, const char *key, bool flag)
{
    json_put(object, key, must_have(json_object_new_boolean(flag)));
}

char *json_line(json_object *value)
{
    const char *text = must_have((char *)json_object_to_json_string_ext(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
    enum { ESCAPE_LENGTH = sizeof "\\u0000" - 1 };
    char *line = allocate(strlen(text) + 1, ESCAPE_LENGTH);
    char *end = line;
    /* json-c leaves DEL and the C1 controls as they are, and terminals obey some of them. */
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        bool is_c1 = next[0] == 0xc2 && next[1] < 0xa0;
        if (is_c1 || *next == 0x7f)
            end += snprintf(end, ESCAPE_LENGTH + 1, "\\u%04x", is_c1 ? *++next : *next);
        else
            *end++ = (char)*next;
    }
    json_object_put(value);
    return must_have(realloc(line, (size_t)(end - line) + 1));
}

void json_print(json_object *value)
{
    char *line = json_line(value);
    (void)puts(line);
    free(line);
}
