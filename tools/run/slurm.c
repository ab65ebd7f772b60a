#include "slurm.h"
#include "child.h"
#include "common/messages.h"
#include "common/text.h"
#include "environment.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define SHORT_OPTIONS_WITH_VALUE "AaBbCcDdeFGiJLMmNnopqrSTtWwx"

/* The last item NAME or NAME=VALUE, which is the one that counts, from behind the name; or NULL. */
static const char *find_item(const char *list, const char *name,
                             int (*compare)(const char *, const char *, size_t))
{
    const char *found = NULL;
    for (const char *item = list; *item; item += *item == ',') {
        size_t length = strcspn(item, ",=");
        if (length == strlen(name) && compare(item, name, length) == 0)
            found = item + length;
        item += strcspn(item, ",");
    }
    return found;
}

static void replace_text(char **text, char *with)
{
    free(*text);
    *text = with;
}

/* What the user had in the variable goes along only if the list asks for it. */
static void add_loader_setting(char **list, const loader_setting *setting, bool exports_all)
{
    const char *name = setting->name, *given = find_item(*list, name, strncmp);
    if (given ? *given != '=' : exports_all)
        return;
    const char *value = getenv(name);
    if (!given && value && strcmp(value, setting->item) == 0)
        replace_text(list, format_text("%s,%s", *list, name));
    else if (strchr(setting->item, ','))
        warning("srun cannot be given %s=%s, which has a comma: put `tarc run` after srun", name,
                setting->item);
    else if (given)
        replace_text(
            list, format_text("%.*s=%s:%s", (int)(given - *list), *list, setting->item, given + 1));
    else
        replace_text(list, format_text("%s,%s=%s", *list, name, setting->item));
}

/* The result has `prefix` in front of the list. */
static char *extended(const char *prefix, const char *given)
{
    bool exports_all = find_item(given, "ALL", strncasecmp) != NULL;
    bool is_empty = strcasecmp(given, "NONE") == 0 || strcasecmp(given, "NIL") == 0;
    char *list = format_text("%s", is_empty ? "" : given);
    for (const loader_setting *setting = preload_settings(); setting->name; setting++)
        add_loader_setting(&list, setting, exports_all);
    for (char **entry = environ; !exports_all && *entry; entry++) {
        char *name = format_text("%.*s", (int)strcspn(*entry, "="), *entry);
        if (is_setting(name) && !find_item(list, name, strncmp))
            replace_text(&list, format_text("%s,%s", list, name));
        free(name);
    }
    replace_text(&list, format_text("%s%s", prefix, list + (*list == ',')));
    return list;
}

/* Whether `next` is the value of `option`, and not the program. srun has a hundred long options,
 * more with each release and plug-in, so for those it goes by what `next` looks like. */
static bool takes_as_value(const char *option, const char *next)
{
    if (option[1] != '-')
        return strcspn(option + 1, SHORT_OPTIONS_WITH_VALUE) + 2 == strlen(option);
    if (strchr(option, '=') || *next == '-')
        return false;
    char *program = find_program(next);
    bool is_value = !program;
    free(program);
    return is_value;
}

/* It may be cut down to --exp. */
static bool is_export_option(const char *word)
{
    size_t length = strcspn(word, "=");
    return length >= strlen("--exp") && strncmp(word, "--export", length) == 0;
}

/* Goes through srun's options, and leaves the program's alone. */
static void extend_options(char **word)
{
    for (; *word && **word == '-' && strcmp(*word, "--") != 0; word++) {
        const char *equals = strchr(*word, '=');
        if (is_export_option(*word) && equals) {
            *word = extended("--export=", equals + 1);
        } else if (is_export_option(*word) && word[1]) {
            word++;
            *word = extended("", *word);
        } else if (word[1] && takes_as_value(*word, word[1])) {
            word++;
        }
    }
}

void export_settings_to_tasks(char **command)
{
    static const char *const variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *given = getenv(variables[i]);
        if (!given)
            continue;
        char *list = extended("", given);
        set_variable(variables[i], list);
        free(list);
    }
    /* A colon starts the next component of a heterogeneous job. */
    for (bool in_srun = false; *command; command++) {
        bool is_srun = strcmp(basename(*command), "srun") == 0;
        if (is_srun || (in_srun && strcmp(*command, ":") == 0))
            extend_options(command + 1);
        in_srun |= is_srun;
    }
}
