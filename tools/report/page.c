#include "page.h"

#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* page.html, with the style sheet and the scripts in it. local.am has the recipe. */
static const char page[] = {
#include "tools/report/page.inc"
    0};

#define PLACE_OF_CONTENTS "{{contents}}"
#define SIGNATURE "<!DOCTYPE html>\n<!-- tarc report -->\n"

static bool is_a_report(const char *path, const struct stat *status)
{
    char start[sizeof SIGNATURE] = "";
    FILE *file = S_ISREG(status->st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool same = fread(start, sizeof start - 1, 1, file) == 1 && strcmp(start, SIGNATURE) == 0;
    (void)fclose(file);
    return same;
}

static bool cannot_write(const char *path, int error)
{
    failure("cannot write %s: %s", path, strerror(error));
    return false;
}

static bool directory_takes_files(const char *path)
{
    char *copy = format_text("%s", path);
    int error = access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
    free(copy);
    return !error || cannot_write(path, error);
}

bool page_may_be_written(const char *path, bool force)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return true;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? directory_takes_files(path) : cannot_write(path, errno);
    if (S_ISDIR(status.st_mode))
        failure("%s is a directory; -o names the page, such as report.html", path);
    else if (!is_a_report(path, &status))
        failure("%s exists and is not a tarc report, so it is left alone", path);
    else if (!force)
        failure("%s exists; --force replaces a report", path);
    else
        return directory_takes_files(path);
    return false;
}

/* With no '<' in the JSON, nothing in it can end its script element or open a comment. */
static void print_page(FILE *stream, const char *json)
{
    const char *place = strstr(page, PLACE_OF_CONTENTS);
    (void)fwrite(page, 1, (size_t)(place - page), stream);
    while (*json) {
        size_t length = strcspn(json, "<");
        (void)fwrite(json, 1, length, stream);
        (void)fputs(json[length] ? "\\u003c" : "", stream);
        json += length + (json[length] != '\0');
    }
    (void)fputs(place + strlen(PLACE_OF_CONTENTS), stream);
}

/* Returns an errno. */
static int create_file(const char *path, const char *json)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return errno;
    print_page(file, json);
    int error = ferror(file) ? errno : 0;
    if (fclose(file) != 0 && !error)
        error = errno;
    if (error)
        unlink(path);
    return error;
}

static int replace_file(const char *path, const char *json)
{
    char *draft = format_text("%s.%ld.tmp", path, (long)getpid());
    int error = create_file(draft, json);
    if (!error && rename(draft, path) != 0) {
        error = errno;
        unlink(draft);
    }
    free(draft);
    return error;
}

bool page_write(const char *path, bool force, json_object *contents)
{
    char *json = json_line(contents);
    struct stat status;
    int error = 0;
    if (strcmp(path, "-") == 0)
        print_page(stdout, json);
    else if (force && lstat(path, &status) == 0 && is_a_report(path, &status))
        error = replace_file(path, json);
    else
        error = create_file(path, json);
    free(json);
    return !error || cannot_write(path, error);
}
