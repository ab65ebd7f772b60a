/* What `tarc run` puts in the environment of its command. */
#ifndef TOOLS_RUN_ENVIRONMENT_H
#define TOOLS_RUN_ENVIRONMENT_H

#include <stdbool.h>

void set_variable(const char *name, const char *value);

/* Puts an item in front of a list. */
void add_to_variable(const char *name, const char *item, const char *separator);

/* One of tarc's own libraries, by its file name. False after a message. */
bool preload(const char *library);

/* Last: has Open MPI pass the settings on. Other launchers pass the whole environment. */
void forward_settings(char *const *command);

#endif
