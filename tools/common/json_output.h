/* Building JSON with json-c. Keys must be literals. A container owns what is added to it. */
#ifndef TOOLS_JSON_OUTPUT_H
#define TOOLS_JSON_OUTPUT_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

json_object *json_new_object(void);

/* A string of any bytes, as valid_utf8() has them; null for NULL. */
json_object *json_text(const char *text);
json_object *json_count(uint64_t count);

/* The shortest form that reads back the same; null for an infinity or NaN, which JSON lacks. */
json_object *json_real(double number);

/* These return the value, so that a new container can be filled. */
json_object *json_put(json_object *object, const char *key, json_object *value);
json_object *json_append(json_object *array, json_object *value);
json_object *json_put_array(json_object *object, const char *key);
void json_put_flag(json_object *object, const char *key, bool flag);

/* The value as one line that is also safe on a terminal, for the caller to free. Frees `value`. */
char *json_line(json_object *value);

/* Prints that line on standard output. */
void json_print(json_object *value);

#endif
