/* tarc info --launcher: what a process that is started like this one would conclude, and why. */
#ifndef TOOLS_LAUNCHER_H
#define TOOLS_LAUNCHER_H

#include <stdbool.h>

void print_launcher(bool as_json);

#endif
