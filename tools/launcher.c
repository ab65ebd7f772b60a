#include "launcher.h"

#include "common/json_output.h"
#include "common/table.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/launcher.h>

#define OWN_JOB_REASON "TARC_JOB names the job, before anything that a launcher says"

static const char *own_job(void)
{
    const char *job = getenv("TARC_JOB");
    return job && *job ? job : NULL;
}

static const char *job_of(const tarc_launch *launch)
{
    return own_job() ? own_job() : *launch->job ? launch->job : NULL;
}

static void print_as_json(tarc_launch *launch)
{
    json_object *object = json_new_object();
    json_put(object, "launcher", json_text(launch->launcher));
    json_put(object, "rank", launch->launcher ? json_count(launch->rank) : NULL);
    json_put(object, "size", launch->size ? json_count(launch->size) : NULL);
    json_put(object, "job", json_text(job_of(launch)));
    json_object *reasons = json_put_array(object, "reasons");
    for (char *rest = launch->reasons, *line; (line = strtok_r(rest, "\n", &rest));)
        json_append(reasons, json_text(line));
    if (own_job())
        json_append(reasons, json_text(OWN_JOB_REASON));
    json_print(object);
}

static void print_as_text(tarc_launch *launch)
{
    table facts = {.columns = "ll"};
    table_row(&facts, "launcher", launch->launcher ? launch->launcher : "none");
    table_cell(&facts, "rank");
    table_cell(&facts, launch->launcher ? "%" PRIu32 : "unknown", launch->rank);
    table_cell(&facts, "size");
    table_cell(&facts, launch->size ? "%" PRIu32 : "unknown", launch->size);
    table_row(&facts, "job", job_of(launch) ? job_of(launch) : "unknown");
    const char *label = "because";
    for (char *rest = launch->reasons, *line; (line = strtok_r(rest, "\n", &rest)); label = "")
        table_row(&facts, label, line);
    if (own_job())
        table_row(&facts, label, OWN_JOB_REASON);
    table_print(&facts, stdout);
}

void print_launcher(bool as_json)
{
    tarc_launch launch;
    tarc_launcher_describe(&launch);
    if (as_json)
        print_as_json(&launch);
    else
        print_as_text(&launch);
}
