/* What the user has asked for: whether to trace, into what, and which sites. */
#include "modules.h"
#include "support/run_notes.h"

#include <fnmatch.h>
#include <string.h>
#include <tarc/launcher.h>

struct session session;

const char *session_output(void)
{
    return setting("TARC_OUTPUT");
}

/* A program that is linked with the tracer and runs without it pays next to nothing. */
__attribute__((constructor)) static void decide_whether_to_trace(void)
{
    if (!session_output())
        session.state = SESSION_OVER;
    else
        run_note_arrival();
}

static tarc_clock read_clock(void)
{
    const char *text = setting("TARC_CLOCK");
    if (text && strcasecmp(text, "monotonic") == 0)
        return TARC_CLOCK_MONOTONIC;
    if (text && strcasecmp(text, "cycles") != 0)
        warn_once("TARC_CLOCK is '%s', not cycles or monotonic; using cycles", text);
    return TARC_CLOCK_CYCLES;
}

/* Without `tarc run` nothing made the archive for this job, and an old one must be refused. */
tarc_options session_options(void)
{
    static char launch[TARC_LAUNCH_NAME_BYTES];
    if (!*launch)
        tarc_launch_name(launch);
    return (tarc_options){
        .join = true, .clock = read_clock(), .job = setting("TARC_JOB") ? NULL : launch};
}

static bool matches_pattern(const char *start, size_t length, const char *name)
{
    for (; length > 0 && *start == ' '; length--)
        start++;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    char *pattern = strndup(start, length);
    bool matches = pattern && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
    free(pattern);
    return matches;
}

/* The variable holds shell patterns with commas between them. */
static bool is_listed(const char *variable, const char *name)
{
    for (const char *rest = getenv(variable); rest && *rest; rest += *rest == ',') {
        size_t length = strcspn(rest, ",");
        if (matches_pattern(rest, length, name))
            return true;
        rest += length;
    }
    return false;
}

void site_set_up(site *place, bool off_by_default)
{
    const char *name = place->name;
    place->excluded =
        (off_by_default || is_listed("TARC_EXCLUDE", name)) && !is_listed("TARC_INCLUDE", name);
    place->region = TARC_NO_ID;
}

/* Two threads may race here; they get the same id. */
static tarc_id define(site *place)
{
    tarc_archive *archive = session.archive;
    if (place->module) {
        place->region = define_in_module(archive, place);
        return place->region;
    }
    if (place->unit) {
        place->region = tarc_counter(archive, place->name, place->unit);
        return place->region;
    }
    tarc_id nothing = tarc_string(archive, "");
    tarc_id region = tarc_define_region(archive, tarc_string(archive, place->name),
                                        tarc_string(archive, place->symbol), nothing, place->role,
                                        place->paradigm, TARC_REGION_FLAG_NONE, nothing, 0, 0);
    place->region = region;
    return region;
}

tarc_id site_define(site *place)
{
    return SHELTERED(define, place);
}
