#include "command.h"
#include "source.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_"

enum { MOST_ARGUMENT_BYTES = 4096 };

static char executable[PATH_MAX];
static char arguments[MOST_ARGUMENT_BYTES + sizeof " " TARC_MORE_ARGUMENTS];
static size_t used;

static bool append(const char *text, size_t length)
{
    if (length > MOST_ARGUMENT_BYTES - used)
        return false;
    memcpy(arguments + used, text, length);
    used += length;
    return true;
}

static bool append_quoted(const char *word)
{
    if (*word && !word[strspn(word, PLAIN_CHARACTERS)] && strcmp(word, TARC_MORE_ARGUMENTS) != 0)
        return append(word, strlen(word));
    bool fits = append("'", 1);
    for (; fits && *word; word++)
        fits = *word == '\'' ? append("'\\''", 4) : append(word, 1);
    return fits && append("'", 1);
}

/* Now, since programs overwrite their arguments. */
__attribute__((constructor(102))) static void remember_command(int count, char **words)
{
    if (!session_output() || readlink("/proc/self/exe", executable, sizeof executable - 1) <= 0)
        return;
    for (int index = 1; index < count; index++) {
        size_t before = used;
        if ((index > 1 && !append(" ", 1)) || !append_quoted(words[index])) {
            const char *mark = index > 1 ? " " TARC_MORE_ARGUMENTS : TARC_MORE_ARGUMENTS;
            memcpy(arguments + before, mark, strlen(mark) + 1);
            return;
        }
    }
}

static void define_text(tarc_archive *archive, uint64_t location, const char *name,
                        const char *text)
{
    tarc_id name_id = tarc_string(archive, name), text_id = tarc_string(archive, text);
    tarc_define_location_property(archive, location, name_id, TARC_TYPE_STRING, text_id);
}

void command_define(tarc_archive *archive, uint64_t location)
{
    if (*executable)
        define_text(archive, location, TARC_PROPERTY_EXECUTABLE, executable);
    if (*arguments)
        define_text(archive, location, TARC_PROPERTY_ARGUMENTS, arguments);
}
