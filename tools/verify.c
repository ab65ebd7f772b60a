/* tarc verify: is the archive whole, and do its events make sense? */
#include "common/arguments.h"
#include "common/input.h"
#include "common/text.h"
#include "common/units.h"
#include "verb.h"
#include "verify/findings.h"

#include <inttypes.h>

static const struct {
    const char *key, *noun, *what;
} descriptions[FINDING_KINDS] = {
    [TIME_STEPS_BACK] = {"time_steps_back", "step", "back in time"},
    [UNMATCHED_LEAVES] = {"unmatched_leaves", "region", "left but not entered"},
    [UNMATCHED_ENTERS] = {"unmatched_enters", "region", "entered but not left"},
    [UNMATCHED_SENDS] = {"unmatched_sends", "send", "without a receive"},
    [UNMATCHED_RECEIVES] = {"unmatched_receives", "receive", "without a send"},
    [REVERSED_MESSAGES] = {"reversed_messages", "message", "received before the send"},
    [UNDEFINED_REFERENCES] = {"undefined_references", "reference", "to an id without a definition"},
};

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

static void print_finding(const tarc_summary *summary, finding_kind kind, const finding *found)
{
    print_line(stdout, "finding: %s %s", counted(found->count, descriptions[kind].noun).text,
               descriptions[kind].what);
    for (size_t i = 0; i < found->example_count; i++) {
        const example *example = &found->examples[i];
        print_line(stdout, "  at %.9f s on location %" PRIu64 ": %s",
                   seconds_from_start(summary, example->time), example->location->id,
                   example->text);
    }
    if (found->count > found->example_count)
        print_line(stdout, "  and %s more", human_count(found->count - found->example_count).text);
}

static void print_report(const char *path, tarc_reader *reader, const findings *findings)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++)
        print_line(stdout, "%s: %s", problem_kind_name(problem->kind), problem->message);
    uint64_t total = findings->open_receives;
    for (finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        total += findings->of_kind[kind].count;
        if (findings->of_kind[kind].count)
            print_finding(summary, kind, &findings->of_kind[kind]);
    }
    if (findings->open_receives)
        print_line(stdout, "finding: %s posted but not completed",
                   counted(findings->open_receives, "receive").text);
    print_line(stdout, "%s: %s; %s on %s, %s matched, %s", path, archive_state(reader),
               counted(findings->events, "event").text,
               counted(summary->locations, "location").text,
               counted(findings->messages, "message").text,
               total ? counted(total, "finding").text : "no findings");
}

static json_object *report_json(tarc_reader *reader, const findings *findings)
{
    json_object *object = json_new_object();
    json_put_flag(object, "complete", archive_is_whole(reader));
    json_put_flag(object, "damaged", archive_has(reader, TARC_PROBLEM_DAMAGED));
    json_put(object, "events", json_count(findings->events));
    json_put(object, "messages", json_count(findings->messages));
    for (finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        json_put(object, descriptions[kind].key, json_count(findings->of_kind[kind].count));
    json_put(object, "open_receives", json_count(findings->open_receives));
    json_put_problems(object, reader);
    json_object *list = json_put_array(object, "findings");
    for (finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        for (size_t i = 0; i < findings->of_kind[kind].example_count; i++) {
            const example *example = &findings->of_kind[kind].examples[i];
            json_object *entry = json_append(list, json_new_object());
            json_put(entry, "kind", json_text(descriptions[kind].key));
            json_put_location(entry, example->location);
            json_put(entry, "time", json_count(example->time));
            json_put(entry, "seconds", json_time(tarc_reader_summary(reader), example->time));
            json_put(entry, "message", json_text(example->text));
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
    findings findings = {0};
    int status = tarc_reader_check(reader) == TARC_OK ? find_in_events(&findings, reader)
                                                      : failure("%s", tarc_error_message());
    if (status == EXIT_FINE && arguments.json)
        json_print(report_json(reader, &findings));
    else if (status == EXIT_FINE)
        print_report(arguments.path, reader, &findings);
    findings_free(&findings);
    return close_archive_quietly(reader, status);
}

const verb verify_verb = {"verify", "Check an archive for damage, and its events for sense",
                          &parser, run};
