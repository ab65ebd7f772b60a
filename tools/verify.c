/* tarc verify: is the archive whole, and do its events make sense? */
#include "common/arguments.h"
#include "common/input.h"
#include "common/names.h"
#include "common/text.h"
#include "common/units.h"
#include "verb.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct {
    const char *key, *noun, *what;
} descriptions[] = {
    [TARC_FINDING_STEP_BACK] = {"time_steps_back", "step", "back in time"},
    [TARC_FINDING_UNMATCHED_LEAVE] = {"unmatched_leaves", "region", "left but not entered"},
    [TARC_FINDING_UNMATCHED_ENTER] = {"unmatched_enters", "region", "entered but not left"},
    [TARC_FINDING_UNMATCHED_SEND] = {"unmatched_sends", "send", "without a receive"},
    [TARC_FINDING_UNMATCHED_RECEIVE] = {"unmatched_receives", "receive", "without a send"},
    [TARC_FINDING_REVERSED_MESSAGE] = {"reversed_messages", "message", "received before the send"},
    [TARC_FINDING_UNDEFINED_REFERENCE] = {"undefined_references", "reference",
                                          "to an id without a definition"},
    [TARC_FINDING_UNMATCHED_SPAN_BEGIN] = {"unmatched_span_begins", "span", "begun but not ended"},
    [TARC_FINDING_UNMATCHED_SPAN_END] = {"unmatched_span_ends", "span", "ended but not begun"},
};

#define FINDING_KINDS (sizeof descriptions / sizeof *descriptions)

static const struct argp parser = {
    .parser = pass_input_to_child,
    .children = (const struct argp_child[]){{.argp = &archive_parser}, {0}},
    .doc = "Check every byte of an archive, and the meaning of its events: that time goes forward, "
           "ids are defined, regions are left, and each message has both ends, in order.\v"
           "An unfinished or damaged archive gives exit status 3. Findings about meaning are "
           "listed, and do not change the status.\n\n"
           "Examples:\n"
           "  tarc verify app.tarc\n"
           "  tarc verify --json app.tarc | jq .unmatched_sends",
};

static char *describe(const tarc_reader *reader, tarc_finding_kind kind, const tarc_finding *found)
{
    short_text gap = human_seconds(
        ticks_to_seconds(tarc_reader_summary(reader), found->later_time - found->time));
    if (kind == TARC_FINDING_STEP_BACK)
        return format_text("event %" PRIu64 " has the time %" PRIu64 ", after %" PRIu64
                           " (%s back)",
                           found->number + 1, found->time, found->later_time, gap.text);
    if (kind == TARC_FINDING_UNDEFINED_REFERENCE)
        return format_text("%s has %s %" PRIu64, tarc_reader_kind(reader, found->event_kind)->name,
                           tarc_space_name(found->space), found->id);
    char *name = name_or_number(reader, found->space, found->id);
    if (found->space == TARC_SPACE_REGION)
        return name;
    bool reversed = kind == TARC_FINDING_REVERSED_MESSAGE;
    char *text = format_text(
        "%s %s rank %" PRIu32 " of %s, tag %" PRIu32 "%s%s%s%s", human_bytes(found->bytes).text,
        kind == TARC_FINDING_UNMATCHED_SEND ? "to" : "from", found->peer_rank, name, found->tag,
        reversed ? ", sent " : "", reversed ? gap.text : "", reversed ? " later" : "",
        found->peer_is_known ? "" : "; the archive does not have that rank");
    free(name);
    return text;
}

static uint64_t print_findings(const tarc_reader *reader, const tarc_findings *findings,
                               tarc_finding_kind kind)
{
    uint64_t count = tarc_findings_count(findings, kind), shown = 0;
    if (count > 0)
        print_line(stdout, "finding: %s %s", counted(count, descriptions[kind].noun).text,
                   descriptions[kind].what);
    for (const tarc_finding *found; (found = tarc_findings_example(findings, kind, shown));
         shown++) {
        char *text = describe(reader, kind, found);
        print_line(stdout, "  at %.9f s on location %" PRIu64 ": %s",
                   seconds_from_start(tarc_reader_summary(reader), found->time),
                   found->place->info->id, text);
        free(text);
    }
    if (count > shown)
        print_line(stdout, "  and %s more", human_count(count - shown).text);
    return count;
}

static void print_report(const char *path, tarc_reader *reader, const tarc_findings *findings)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++)
        print_line(stdout, "%s: %s", problem_kind_name(problem->kind), problem->message);
    uint64_t total = findings->open_receives;
    for (tarc_finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        total += print_findings(reader, findings, kind);
    if (findings->moved_calls)
        print_line(stdout,
                   "cause: %s began on one thread and ended on another, as when a runtime moves a "
                   "waiting task; make each a span (tarc::span, tarc_span_begin), which may end "
                   "anywhere, or record the task's turns (tarc_task_resume, tarc_task_suspend)",
                   counted(findings->moved_calls, "call").text);
    if (findings->given_up)
        print_line(stdout, "note: to bound memory, %s counted as unmatched before the end",
                   counted(findings->given_up, "message").text);
    if (findings->open_receives)
        print_line(stdout, "finding: %s posted but not completed",
                   counted(findings->open_receives, "receive").text);
    bool lacked =
        archive_is_whole(reader) && tarc_archive_property(reader, TARC_PROPERTY_INPUT_LACKED);
    print_line(stdout, "%s: %s%s; %s on %s, %s matched, %s", path, tarc_archive_state(reader),
               lacked ? ", but its input was not" : "", counted(findings->events, "event").text,
               counted(summary->locations, "location").text,
               counted(findings->messages, "message").text,
               total ? counted(total, "finding").text : "no findings");
}

static json_object *report_json(tarc_reader *reader, const tarc_findings *findings)
{
    json_object *object = json_new_object();
    json_put_flag(object, "complete", archive_is_whole(reader));
    json_put_flag(object, "damaged", archive_has(reader, TARC_PROBLEM_DAMAGED));
    json_put(object, "events", json_count(findings->events));
    json_put(object, "messages", json_count(findings->messages));
    for (tarc_finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        json_put(object, descriptions[kind].key, json_count(tarc_findings_count(findings, kind)));
    json_put(object, "open_receives", json_count(findings->open_receives));
    json_put(object, "moved_calls", json_count(findings->moved_calls));
    json_put_problems(object, reader);
    json_object *list = json_put_array(object, "findings");
    for (tarc_finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        const tarc_finding *example;
        for (size_t i = 0; (example = tarc_findings_example(findings, kind, i)); i++) {
            char *text = describe(reader, kind, example);
            json_object *entry = json_append(list, json_new_object());
            json_put(entry, "kind", json_text(descriptions[kind].key));
            json_put_location(entry, example->place->info);
            json_put(entry, "time", json_count(example->time));
            json_put(entry, "seconds", json_time(tarc_reader_summary(reader), example->time));
            json_put(entry, "message", json_text(text));
            free(text);
        }
    }
    return object;
}

static int run(int argc, char **argv)
{
    archive_arguments arguments = {0};
    parse_arguments(&parser, argc, argv, 0, &arguments);
    tarc_reader *reader = open_archive(arguments.path);
    if (!reader)
        return EXIT_FAILED;
    tarc_analysis *analysis = open_analysis(reader, NULL);
    tarc_findings *findings = NULL;
    int status = outcome_of(tarc_reader_check(reader));
    if (status == EXIT_FINE)
        status = outcome_of(tarc_verify(analysis, &findings));
    if (status == EXIT_FINE && arguments.json)
        json_print(report_json(reader, findings));
    else if (status == EXIT_FINE)
        print_report(arguments.path, reader, findings);
    warn_of_clocks(analysis, reader);
    tarc_findings_free(findings);
    tarc_analysis_close(analysis);
    return close_archive_quietly(reader, status);
}

const verb verify_verb = {"verify", "Check an archive for damage, and its events for sense",
                          &parser, run};
