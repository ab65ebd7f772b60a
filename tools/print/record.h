/* Writes events and definitions on standard output, one a line, from their descriptors. */
#ifndef TOOLS_PRINT_RECORD_H
#define TOOLS_PRINT_RECORD_H

#include <tarc/reader.h>

typedef struct print_style {
    bool json;
    bool ids;   /* references as numbers, even those that have a name */
    bool ticks; /* times as ticks, not as seconds since the first event */
} print_style;

typedef struct printer printer;

printer *printer_new(const tarc_reader *reader, print_style style);
void print_event(printer *printer, const tarc_event *event);

/* `owner` is the location that a local definition belongs to, or NULL. */
void print_definition(printer *printer, const tarc_definition *definition,
                      const tarc_location_info *owner);

/* Writes what is buffered, and frees the printer. */
void printer_finish(printer *printer);

#endif
