/* A diagnosis for people: the threads, then the causes. */
#include "common/names.h"
#include "common/text.h"
#include "common/units.h"
#include "groups.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_CAUSES_SHOWN = 10, LONGEST_CYCLE_SHOWN = 16 };

static void print_duration(const group *group, FILE *stream)
{
    static const char *const reasons[] = {
        [TARC_PROCESS_CLOSED] = "the archive is closed",
        [TARC_PROCESS_ALIVE] = "the process is alive, but its clock has no date",
        [TARC_PROCESS_GONE] = "the process is gone",
        [TARC_PROCESS_ELSEWHERE] = "the process is on another host",
    };
    const tarc_thread *thread = group->example;
    if (thread->state == TARC_THREAD_FINISHED || isnan(group->most_seconds))
        return;
    short_text least = human_seconds(group->least_seconds),
               most = human_seconds(group->most_seconds);
    bool same = strcmp(least.text, most.text) == 0;
    print_line(stream, "    %s%s%s%s%s %s%s",
               thread->state == TARC_THREAD_RUNNING ? "no event for " : "for ",
               thread->at_least ? "at least " : "", least.text, same ? "" : " to ",
               same ? "" : most.text,
               thread->by_wall_clock ? "until now" : "until the archive's last event; ",
               thread->by_wall_clock ? "" : reasons[thread->process]);
}

static void print_groups(const tarc_reader *reader, const tarc_diagnosis *diagnosis, FILE *stream)
{
    group_list groups = group_threads(reader, diagnosis);
    for (size_t i = 0; i < groups.count; i++) {
        const group *group = &groups.at[i];
        char *ranks = rank_set_text(reader, &group->ranks);
        print_line(stream, "%s%s%s: %s", ranks, *group->thread ? ", " : "", group->thread,
                   group->state);
        print_duration(group, stream);
        if (*group->caller)
            print_line(stream, "    called by %s", group->caller);
        if (group->example->stack.count > (group->example->state == TARC_THREAD_POLLING ? 0 : 1))
            print_line(stream, "    stack: %s", group->stack);
        free(ranks);
    }
    groups_free(&groups);
}

static void print_cycle(const tarc_reader *reader, const tarc_cycle *cycle, FILE *stream)
{
    size_t count = cycle->ranks.count;
    (void)fprintf(stream, "%swait cycle: ", cycle->certain ? "" : "possible ");
    for (size_t i = 0; i <= count; i++) {
        if (count > LONGEST_CYCLE_SHOWN && i == LONGEST_CYCLE_SHOWN / 2) {
            (void)fputs(" -> ...", stream);
            i = count - 1;
        }
        char *rank = rank_text(reader, cycle->ranks.at[i == count ? 0 : i]);
        (void)fprintf(stream, "%s%s", i ? " -> " : "", rank);
        free(rank);
    }
    if (count > LONGEST_CYCLE_SHOWN)
        (void)fprintf(stream, " (%s)", counted(count, "rank").text);
    (void)fputc('\n', stream);
}

static void print_ranks(const tarc_reader *reader, const char *heading, const tarc_ranges *set,
                        FILE *stream)
{
    if (set->count == 0)
        return;
    char *ranks = rank_set_text(reader, set);
    print_line(stream, "%s: %s", heading, ranks);
    free(ranks);
}

static void print_collective(const tarc_reader *reader, const tarc_stalled *collective,
                             FILE *stream)
{
    char *name = collective_text(reader, &collective->wait, collective->call);
    char *missing = format_text("missing from %s", name);
    char *unseen = format_text("not seen in %s", name);
    print_ranks(reader, missing, &collective->missing, stream);
    print_ranks(reader, unseen, &collective->unseen, stream);
    free(unseen);
    free(missing);
    free(name);
}

static void print_rest(size_t count, const char *noun, FILE *stream)
{
    if (count > MOST_CAUSES_SHOWN)
        print_line(stream, "and %s; --json has them all",
                   counted(count - MOST_CAUSES_SHOWN, noun).text);
}

static void print_causes(tarc_reader *reader, const tarc_diagnosis *diagnosis, FILE *stream)
{
    for (size_t i = 0; i < diagnosis->cycles.count && i < MOST_CAUSES_SHOWN; i++)
        print_cycle(reader, diagnosis->cycles.at[i], stream);
    print_rest(diagnosis->cycles.count, "more cycle", stream);
    for (size_t i = 0; i < diagnosis->collectives.count && i < MOST_CAUSES_SHOWN; i++)
        print_collective(reader, diagnosis->collectives.at[i], stream);
    print_rest(diagnosis->collectives.count, "more collective", stream);
    print_ranks(reader, "never started", &diagnosis->never_started, stream);
    print_ranks(reader, "started, but recorded nothing", &diagnosis->silent, stream);
}

/* Without its stage, a rank seems to be where it was when it last wrote a frame. */
static void print_caveats(tarc_reader *reader, FILE *stream)
{
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++)
        if (problem->kind == TARC_PROBLEM_UNFINISHED && strstr(problem->message, "no stage"))
            print_line(stream, "this may be out of date: %s", problem->message);
        else if (problem->kind == TARC_PROBLEM_NOTE)
            print_line(stream, "note: %s", problem->message);
}

static void print_delay(const tarc_reader *reader, FILE *stream)
{
    double delay = longest_delay(reader);
    if (delay > 0)
        print_line(stream, "ranks on other hosts may have moved on within the last %s",
                   human_seconds(delay).text);
}

void print_diagnosis(tarc_reader *reader, const tarc_diagnosis *diagnosis, FILE *stream)
{
    print_groups(reader, diagnosis, stream);
    text_buffer buffer;
    print_causes(reader, diagnosis, text_begin(&buffer));
    char *causes = text_end(&buffer);
    if (*causes)
        (void)fprintf(stream, "%s%s", diagnosis->threads.count ? "\n" : "", causes);
    else if (diagnosis->finished)
        print_line(stream, "nothing is stuck: the job has finished");
    else
        (void)fputs("\nno wait cycle, and no rank is missing from a collective\n", stream);
    free(causes);
    print_caveats(reader, stream);
    print_delay(reader, stream);
}
