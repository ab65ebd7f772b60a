#include "support/path.h"

#include "support/stale.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

tarc_status path_format(file_path *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path->text)
        return tarc_set_error(TARC_ERROR_LIMIT, ENAMETOOLONG, "cannot use '%.200s...'", path->text);
    return TARC_OK;
}

tarc_status path_absolute(file_path *path, const char *given)
{
    if (!given || !*given)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the path is empty");
    char here[PATH_MAX] = "";
    if (*given != '/' && !getcwd(here, sizeof here))
        return fail_system("find the working directory for", given);
    while (given[0] == '.' && given[1] == '/' && given[2] != '\0')
        given += 2;
    TRY(path_format(path, "%s%s%s", here, strlen(here) > 1 ? "/" : "", given));
    for (size_t end = strlen(path->text); end > 1 && path->text[end - 1] == '/'; end--)
        path->text[end - 1] = '\0';
    return TARC_OK;
}

tarc_status directory_make_parents(const char *path)
{
    file_path parent;
    TRY(path_format(&parent, "%s", path));
    for (char *slash = strchr(parent.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(parent.text, F_OK) != 0 &&
            UNTIL_FRESH(parent.text, mkdir(parent.text, 0777)) != 0 && errno != EEXIST)
            return fail_system("create the directory", parent.text);
        *slash = '/';
    }
    return TARC_OK;
}
