/* Paths, and the directories that lead to them. Every failure names the path. */
#ifndef TARC_SUPPORT_PATH_H
#define TARC_SUPPORT_PATH_H

#include "support/status.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} file_path;

tarc_status path_format(file_path *path, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Without trailing slashes. It stays right when the program changes directory. */
tarc_status path_absolute(file_path *path, const char *given);

/* Creates the missing directories before each slash: a path that ends in one is itself made. */
tarc_status directory_make_parents(const char *path);

#endif
