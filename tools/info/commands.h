/* The executables and arguments that the tracer has recorded. */
#ifndef TOOLS_INFO_COMMANDS_H
#define TOOLS_INFO_COMMANDS_H

#include "common/json_output.h"
#include "common/table.h"

#include <tarc/reader.h>

/* Each has an entry for every different command of every world. The table gets only the first. */
void add_commands(table *facts, const tarc_reader *reader);
void json_put_commands(json_object *object, const tarc_reader *reader);

#endif
