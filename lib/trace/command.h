/* What the process runs, for `tarc info`. */
#ifndef TRACE_COMMAND_H
#define TRACE_COMMAND_H

#include <tarc/tarc.h>

/* Defines its executable and arguments, as properties of one of its locations. */
void command_define(tarc_archive *archive, uint64_t location);

#endif
