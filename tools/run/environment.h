/* What `tarc run` puts in the environment of its command. */
#ifndef TOOLS_RUN_ENVIRONMENT_H
#define TOOLS_RUN_ENVIRONMENT_H

#include <stdbool.h>

void set_variable(const char *name, const char *value);

/* Puts an item in front of a list. */
void add_to_variable(const char *name, const char *item, const char *separator);

/* One of tarc's own libraries, by its file name. False after a message. */
bool preload(const char *library);

/* What that has put in front of which variable. The list ends with a NULL name. */
typedef struct loader_setting {
    const char *name, *item;
} loader_setting;

const loader_setting *preload_settings(void);

/* Whether an entry of the environment is one of tarc's own. */
bool is_setting(const char *entry);

/* Last: has Open MPI pass the settings on. For Slurm see slurm.h; others pass everything. */
void forward_settings(char *const *command);

#endif
