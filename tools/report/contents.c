#include "contents.h"

#include "budget.h"
#include "common/input.h"
#include "common/origin.h"
#include "common/text.h"
#include "stats/caveats.h"
#include "stats/output.h"
#include "stuck/diagnosis.h"
#include "timeline.h"

#include <string.h>

static json_object *rank_name(const statistics *all, const rank *rank)
{
    return json_text(rank_label(all, rank).text);
}

/* Returns how many there was room for. */
static size_t put_regions(json_object *contents, const statistics *all)
{
    enum { BYTES_OF_NUMBERS = 350, LONGEST_ESCAPE = 6 };
    json_object *list = json_put_array(contents, "regions");
    size_t count = 0;
    for (size_t bytes = 0;
         count < all->regions.count && count < MOST_REGIONS && bytes < REGION_BYTES; count++) {
        const region *region = all->regions.at[count];
        json_object *row = json_append(list, row_json(all, &regions_sheet, count));
        json_object *name = json_put(row, "region", page_text(region->name, LONGEST_NAME));
        json_put(row, "slowest", rank_name(all, region->slowest));
        bytes += BYTES_OF_NUMBERS + LONGEST_ESCAPE * (size_t)json_object_get_string_len(name);
    }
    json_put(contents, "region_count", json_count(all->regions.count));
    return count;
}

static void put_ranks(json_object *contents, const statistics *all)
{
    json_object *list = json_put_array(contents, "ranks");
    size_t *order = ranks_by_blame(all);
    for (size_t i = 0; i < all->ranks.count && i < MOST_RANKS_LISTED; i++) {
        json_object *row = json_append(list, row_json(all, &ranks_sheet, order[i]));
        json_put(row, "label", rank_name(all, &all->ranks.at[order[i]]));
        json_put(row, "position", json_count(order[i]));
    }
    free(order);
}

static void put_delays(json_object *contents, const statistics *all)
{
    json_object *list = json_put_array(contents, "waits");
    for (size_t i = 0; i < all->waits.delays.count && i < MOST_DELAYS_LISTED; i++) {
        const delay *delay = &all->waits.delays.at[i];
        json_object *row = json_append(list, row_json(all, &waits_sheet, i));
        json_put(row, "region", page_text(delay->call ? delay->call->name : "-", LONGEST_NAME));
        json_put(row, "label", rank_name(all, delay->culprit));
    }
    json_put(contents, "wait_count", json_count(all->waits.delays.count));
}

static void put_blocks(json_object *traffic, const statistics *all)
{
    json_object *labels = json_put_array(traffic, "labels");
    size_t count = all->ranks.count, block = all->traffic.block;
    for (size_t first = 0; first < count; first += block) {
        size_t last = first + block < count ? first + block - 1 : count - 1;
        char *label = format_text("%s%s%s", rank_label(all, &all->ranks.at[first]).text,
                                  last > first ? "-" : "",
                                  last > first ? rank_label(all, &all->ranks.at[last]).text : "");
        json_append(labels, json_text(label));
        free(label);
    }
    json_put(traffic, "ranks_in_block", json_count(block));
}

/* Four numbers for each route: the blocks of sender and receiver, messages and bytes. */
static void put_traffic(json_object *contents, const statistics *all)
{
    json_object *traffic = json_put(contents, "traffic", json_new_object());
    put_blocks(traffic, all);
    json_object *routes = json_put_array(traffic, "routes");
    for (size_t i = 0; i < all->traffic.routes.count; i++) {
        const route *route = &all->traffic.routes.at[i];
        if (!route->sender || !route->receiver)
            continue;
        json_append(routes, json_count(route->sender->position / all->traffic.block));
        json_append(routes, json_count(route->receiver->position / all->traffic.block));
        json_append(routes, json_count(route->volume.messages));
        json_append(routes, json_count(route->volume.bytes));
    }
    json_object *sizes = json_put_array(contents, "sizes");
    for (size_t i = 0; i < sizes_sheet.row_count(all); i++)
        json_append(sizes, row_json(all, &sizes_sheet, i));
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

static bool put_diagnosis(json_object *contents, tarc_reader *reader)
{
    if (!archive_has(reader, TARC_PROBLEM_UNFINISHED) && !archive_is_of_unfinished_job(reader))
        return true;
    diagnosis *diagnosis = diagnose(reader);
    if (!diagnosis)
        return false;
    text_buffer buffer;
    print_diagnosis(diagnosis, text_begin(&buffer));
    char *text = text_end(&buffer);
    /* The causes follow a blank line, and must survive the cutting of a long list of threads. */
    char *gap = strstr(text, "\n\n");
    if (gap)
        *gap = '\0';
    json_put(contents, "stuck_threads", page_lines(text, LONGEST_DIAGNOSIS / 2));
    json_put(contents, "stuck_causes", page_lines(gap ? gap + 2 : "", LONGEST_DIAGNOSIS / 2));
    free(text);
    diagnosis_free(diagnosis);
    return true;
}

static void put_summary(json_object *contents, const statistics *all, const char *title)
{
    const tarc_summary *summary = all->summary;
    json_put(contents, "title", page_text(title, LONGEST_NAME));
    json_put(contents, "creator", page_text(summary->creator, LONGEST_LABEL));
    json_put(contents, "date",
             summary->date == TARC_NO_TIME ? NULL : json_text(human_date(summary->date).text));
    json_put(contents, "summary", row_json(all, &summary_sheet, 0));
}

json_object *report_contents(tarc_reader *reader, const char *title)
{
    statistics *all =
        gather_statistics(reader, (statistics_options){.most_blocks = MOST_BLOCKS,
                                                       .longest_waits = MOST_WAITS_DRAWN});
    if (!all)
        return NULL;
    json_object *contents = json_new_object();
    size_t named_regions = put_regions(contents, all);
    bool read = json_put(contents, "timeline", timeline_json(all, named_regions)) &&
                put_diagnosis(contents, reader);
    if (read) {
        put_summary(contents, all, title);
        put_ranks(contents, all);
        put_delays(contents, all);
        put_traffic(contents, all);
        put_notes(contents, all);
    } else {
        json_object_put(contents);
    }
    statistics_free(all);
    return read ? contents : NULL;
}
