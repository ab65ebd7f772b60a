#include "contents.h"

#include "budget.h"
#include "common/input.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/text.h"
#include "stuck/output.h"
#include "tables.h"
#include "timeline.h"

#include <libgen.h>
#include <string.h>

static void put_blocks(json_object *traffic, const statistics *all, size_t block)
{
    json_object *labels = json_put_array(traffic, "labels");
    size_t count = 0;
    while (tarc_analysis_process(all->analysis, count))
        count++;
    for (size_t first = 0; first < count; first += block) {
        size_t last = first + block < count ? first + block - 1 : count - 1;
        char *label = format_text(
            "%s%s%s", rank_label(all, tarc_analysis_process(all->analysis, first)).text,
            last > first ? "-" : "",
            last > first ? rank_label(all, tarc_analysis_process(all->analysis, last)).text : "");
        json_append(labels, page_text(label, LONGEST_LABEL));
        free(label);
    }
    json_put(traffic, "ranks_in_block", json_count(block));
}

/* Four numbers for each route: the blocks of sender and receiver, messages and bytes. */
static void put_traffic(json_object *contents, const statistics *all, size_t block)
{
    json_object *traffic = json_put(contents, "traffic", json_new_object());
    put_blocks(traffic, all, block);
    json_object *routes = json_put_array(traffic, "routes");
    for (size_t i = 0; i < rows_of(all, "traffic"); i++) {
        const tarc_process *from = tarc_stats_cell(all->stats, "traffic", i, "from_rank").process;
        const tarc_process *to = tarc_stats_cell(all->stats, "traffic", i, "to_rank").process;
        if (!from || !to)
            continue;
        json_append(routes, json_count(from->index / block));
        json_append(routes, json_count(to->index / block));
        json_append(routes,
                    json_count(tarc_stats_cell(all->stats, "traffic", i, "messages").count));
        json_append(routes, json_count(tarc_stats_cell(all->stats, "traffic", i, "bytes").count));
    }
}

static void add_note(void *notes, const char *text)
{
    json_append(notes, page_text(text, LONGEST_NAME));
}

static void put_notes(json_object *contents, const statistics *all)
{
    json_object *notes = json_put_array(contents, "notes");
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(all->reader, i)); i++) {
        if (i == MOST_PROBLEMS_LISTED) {
            add_note(notes, "there are more problems; 'tarc verify' lists them all");
            break;
        }
        char *text = format_text("%s: %s", problem_kind_name(problem->kind), problem->message);
        add_note(notes, text);
        free(text);
    }
    list_caveats(all, add_note, notes);
}

static bool put_diagnosis(json_object *contents, const statistics *all)
{
    tarc_reader *reader = all->reader;
    if (!archive_has(reader, TARC_PROBLEM_UNFINISHED) &&
        !tarc_archive_property(reader, TARC_PROPERTY_UNFINISHED))
        return true;
    tarc_diagnosis *diagnosis;
    if (tarc_diagnose(all->analysis, &diagnosis) != TARC_OK)
        return false;
    text_buffer buffer;
    print_diagnosis(reader, diagnosis, text_begin(&buffer));
    char *text = text_end(&buffer);
    /* The causes follow a blank line, and must survive the cutting of a long list of threads. */
    char *gap = strstr(text, "\n\n");
    if (gap)
        *gap = '\0';
    json_put(contents, "stuck_threads", page_lines(text, LONGEST_DIAGNOSIS / 2));
    json_put(contents, "stuck_causes", page_lines(gap ? gap + 2 : "", LONGEST_DIAGNOSIS / 2));
    free(text);
    tarc_diagnosis_free(diagnosis);
    return true;
}

static void put_option(json_object *words, const char *option, const tarc_ranges *set)
{
    if (set->count == 0)
        return;
    char *text = ranges_text(set, SIZE_MAX);
    json_append(words, json_text(option));
    json_append(words, page_text(text, LONGEST_ARGUMENT));
    free(text);
}

/* What the page needs to write the command for a part of itself. */
static void put_origin(json_object *contents, const char *path, const filter *filter)
{
    char *copy = format_text("%s%s", *path == '-' ? "./" : "", path);
    json_put(contents, "title", page_text(basename(copy), LONGEST_NAME));
    json_put(contents, "archive", page_text(copy, LONGEST_ARGUMENT)); /* now without a last slash */
    free(copy);
    json_object *words = json_put_array(contents, "choice");
    put_option(words, "--world", &filter->worlds);
    put_option(words, "--rank", &filter->ranks);
    put_option(words, "--location", &filter->locations);
    json_put_flag(contents, "times_chosen", filter->from.is_given || filter->to.is_given);
}

static void put_summary(json_object *contents, const statistics *all)
{
    const tarc_summary *summary = tarc_reader_summary(all->reader);
    const char *creator = summary->creator ? summary->creator : "";
    char *first_line = format_text("%.*s", (int)strcspn(creator, "\n"), creator);
    json_put(contents, "creator", page_text(first_line, LONGEST_LABEL));
    free(first_line);
    json_put(contents, "date",
             summary->date == TARC_NO_TIME ? NULL : json_text(human_date(summary->date).text));
    json_put_flag(contents, "several_worlds", summary->worlds > 1);
    json_put(contents, "summary", page_row(all, "summary", 0));
    json_put(contents, "advice", json_text(efficiency_advice(all)));
}

static bool put_all(json_object *contents, statistics *all)
{
    size_t block = 1;
    while (tarc_analysis_process(all->analysis, block * MOST_BLOCKS))
        block++;
    tarc_stats_options options = {.ranks_in_block = block, .longest_waits = MOST_WAITS_DRAWN};
    if (tarc_stats_make(all->analysis, NULL, 0, &options, &all->stats) ||
        !put_diagnosis(contents, all))
        return false;
    put_summary(contents, all);
    put_tables(contents, all);
    put_traffic(contents, all, block);
    put_notes(contents, all);
    return put_timeline(contents, all);
}

json_object *report_contents(tarc_reader *reader, const char *path, const filter *filter)
{
    statistics all = {reader, open_analysis(reader, filter), NULL};
    json_object *contents = json_new_object();
    put_origin(contents, path, filter);
    bool read = put_all(contents, &all);
    progress_end();
    if (!read)
        json_object_put(contents);
    tarc_stats_free(all.stats);
    tarc_analysis_close(all.analysis);
    return read ? contents : NULL;
}
