#include "environment.h"
#include "common/memory.h"
#include "common/messages.h"
#include "common/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <tarc/status.h>
#include <unistd.h>

static loader_setting loader_settings[4]; /* the last stays empty */
static size_t loader_setting_count;

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        must_have(NULL);
}

void add_to_variable(const char *name, const char *item, const char *separator)
{
    const char *rest = getenv(name);
    char *list = rest && *rest ? format_text("%s%s%s", item, separator, rest) : NULL;
    set_variable(name, list ? list : item);
    free(list);
}

static void tell_loader(const char *name, const char *item)
{
    add_to_variable(name, item, ":");
    loader_settings[loader_setting_count++] = (loader_setting){name, format_text("%s", item)};
}

const loader_setting *preload_settings(void)
{
    return loader_settings;
}

/* The libraries lie beside libtarc, under any prefix and in the build tree. */
static char *library_directory(void)
{
    Dl_info libtarc;
    char *path = dladdr(tarc_version(), &libtarc) ? realpath(libtarc.dli_fname, NULL) : NULL;
    char *directory = format_text("%s", path ? dirname(path) : ".");
    free(path);
    return directory;
}

static bool preload_from(const char *directory, const char *library, const char *path)
{
    if (access(path, R_OK) != 0) {
        failure("cannot use %s: %s; this tarc may have been built without it", path,
                strerror(errno));
        return false;
    }
    if (strpbrk(directory, ":;")) {
        failure("the loader cannot take %s from a directory with ':' or ';' in its name", path);
        return false;
    }
    /* A space separates the entries of LD_PRELOAD, but not those of LD_LIBRARY_PATH. */
    bool has_space = strchr(directory, ' ') != NULL;
    if (has_space)
        tell_loader("LD_LIBRARY_PATH", directory);
    tell_loader("LD_PRELOAD", has_space ? library : path);
    /* Or a program that was built with AddressSanitizer refuses to start. */
    tell_loader("ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

bool preload(const char *library)
{
    char *directory = library_directory();
    char *path = format_text("%s/%s", directory, library);
    bool found = preload_from(directory, library, path);
    free(path);
    free(directory);
    return found;
}

bool is_setting(const char *entry)
{
    return strncmp(entry, "TARC_", strlen("TARC_")) == 0;
}

/* Under Open MPI a rank passes its OMPI_MCA_ variables, and no others, to the workers that it
 * spawns. The tracer takes the prefix off again. */
static void forward_settings_to_workers(void)
{
    for (size_t index = 0; environ[index]; index++) {
        const char *entry = environ[index];
        if (!is_setting(entry))
            continue;
        int length = (int)strcspn(entry, "=");
        char *name = format_text("OMPI_MCA_tarc_%.*s", length, entry);
        set_variable(name, entry + length + (entry[length] == '='));
        free(name);
    }
}

static bool names_variables_to_forward(char *const *command)
{
    for (; *command; command++)
        if (strcmp(*command, "mca_base_env_list") == 0)
            return true;
    return false;
}

/* A launcher's list of the variables to pass to other hosts. */
typedef struct variable_list {
    const char *name, *separator;
    bool splits_values; /* Open MPI 4 takes a value with '=' for another NAME=VALUE */
} variable_list;

static void list_variable(const variable_list *list, const char *name)
{
    const char *value = getenv(name);
    if (!value)
        return;
    bool spelled_out = list->splits_values && strchr(value, '=');
    if (spelled_out && strstr(value, list->separator)) {
        warning("Open MPI 4 cannot pass %s to other hosts, since it has both '=' and '%s' in it",
                name, list->separator);
        return;
    }
    char *item = format_text("%s%s%s", name, spelled_out ? "=" : "", spelled_out ? value : "");
    add_to_variable(list->name, item, list->separator);
    free(item);
}

static void list_variables(const variable_list *list)
{
    for (const loader_setting *setting = loader_settings; setting->name; setting++)
        list_variable(list, setting->name);
    for (size_t index = 0; environ[index]; index++) {
        if (!is_setting(environ[index]))
            continue;
        char *name = format_text("%.*s", (int)strcspn(environ[index], "="), environ[index]);
        list_variable(list, name);
        free(name);
    }
}

static void forward_settings_to_hosts(void)
{
    /* Open MPI 4 refuses to mix -x with the list mca_base_env_list. Unless that one is in use, the
     * names go into the list that a tuning file's -x lines fill. */
    const char *list = "OMPI_MCA_mca_base_env_list";
    const char *separator = getenv("OMPI_MCA_mca_base_env_list_delimiter");
    list = getenv(list) ? list : "OMPI_MCA_mca_base_env_list_internal";
    list_variables(&(variable_list){list, separator ? separator : ";", true});

    /* Open MPI 5 leaves it to PMIx, whose own list must be kept. */
    list = "PMIX_MCA_pmdl_ompi_include_envars";
    if (!getenv(list))
        set_variable(list, "OMPI_*,OPAL_*");
    list_variables(&(variable_list){list, ",", false});
}

void forward_settings(char *const *command)
{
    if (getenv("OMPI_COMM_WORLD_RANK"))
        forward_settings_to_workers();
    else if (names_variables_to_forward(command))
        warning("ranks on other hosts will not get the tracer: set mca_base_env_list in the "
                "environment, as OMPI_MCA_mca_base_env_list");
    else
        forward_settings_to_hosts();
}
