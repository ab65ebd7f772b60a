/* Text from archives and users, made safe to show. Results are the caller's to free. */
#ifndef TOOLS_TEXT_H
#define TOOLS_TEXT_H

#include "messages.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

char *format_text(const char *format, ...) PRINTF_LIKE(1);
char *format_text_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* With `by` for each occurrence of `part`, which is not empty. */
char *substituted(const char *text, const char *part, const char *by);

/* A longer text, written to a stream. The buffer must not move until text_end(). */
typedef struct text_buffer {
    FILE *stream;
    char *text;
    size_t size;
} text_buffer;

FILE *text_begin(text_buffer *buffer);
char *text_end(text_buffer *buffer);

/* Control characters, marks that reorder a line and invalid UTF-8 become \xNN. */
char *terminal_text(const char *text);

/* The same between double quotes, with a backslash before each quote and backslash. */
char *quoted_text(const char *text);

/* Each byte that is not valid UTF-8 becomes U+FFFD. */
char *valid_utf8(const char *text);

/* The columns that a result of terminal_text() takes. */
size_t text_width(const char *text);

/* Prints one line, as terminal_text() has it, and the newline. */
void print_line(FILE *stream, const char *format, ...) PRINTF_LIKE(2);

#endif
