/* Names for what the tables refer to, and advice. */
#include "common/text.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>
#include <tarc/records.h>

static bool is_rank(const statistics *all, const tarc_process *process)
{
    const tarc_world_info *world = tarc_reader_world(all->reader, process->world);
    return process->rank != TARC_NO_RANK && !(world && world->auxiliary);
}

static const char *process_name(const statistics *all, const tarc_process *process)
{
    const tarc_place *place;
    for (size_t i = 0; (place = tarc_analysis_place(all->analysis, i)); i++) {
        if (place->process != process->index)
            continue;
        const tarc_definition *location =
            tarc_reader_find(all->reader, TARC_SPACE_LOCATION, place->info->id);
        const char *name = location ? tarc_reader_name(all->reader, TARC_SPACE_LOCATION_GROUP,
                                                       tarc_as_location(location).location_group)
                                    : NULL;
        return name && *name ? name : place->info->name;
    }
    return NULL;
}

short_text rank_label(const statistics *all, const tarc_process *process)
{
    short_text label = {"?"};
    const char *name = process && !is_rank(all, process) ? process_name(all, process) : NULL;
    if (name && *name)
        (void)snprintf(label.text, sizeof label.text, "%s", name);
    else if (!process || process->rank == TARC_NO_RANK)
        return label;
    else if (tarc_reader_summary(all->reader)->worlds > 1)
        (void)snprintf(label.text, sizeof label.text, "%" PRIu32 ":%" PRIu32, process->world,
                       process->rank);
    else
        (void)snprintf(label.text, sizeof label.text, "%" PRIu32, process->rank);
    return label;
}

char *place_label(const statistics *all, const tarc_place *place)
{
    const tarc_process *process = tarc_analysis_process(all->analysis, place->process);
    const char *name = place->info->name, *noun = is_rank(all, process) ? "rank " : "";
    bool is_alone = !tarc_analysis_process(all->analysis, 1);
    if (!is_alone && process->slots == 1)
        return format_text("%s%s", noun, rank_label(all, process).text);
    if (!name || !*name)
        return format_text("location %" PRIu64, place->info->id);
    return is_alone ? format_text("%s", name)
                    : format_text("%s of %s%s", name, noun, rank_label(all, process).text);
}

static void write_path(FILE *stream, const tarc_path *path, size_t most)
{
    if (path->caller && most > 1)
        write_path(stream, path->caller, most - 1);
    (void)fprintf(stream, "%s%s", !path->caller ? "" : most > 1 ? " > " : "... > ", path->name);
}

char *path_text(const tarc_path *path, size_t most)
{
    text_buffer text;
    write_path(text_begin(&text), path, most);
    return text_end(&text);
}

/* What even the quickest rank spent in MPI_Init or MPI_Init_thread. */
static double start_up_seconds(const statistics *all)
{
    double seconds = 0;
    for (size_t i = 0; i < rows_of(all, "regions"); i++) {
        const char *name = tarc_stats_cell(all->stats, "regions", i, "region").name;
        if (strcasecmp(name, "MPI_Init") == 0 || strcasecmp(name, "MPI_Init_thread") == 0)
            seconds += tarc_stats_number(all->stats, "regions", i, "min_seconds");
    }
    return seconds;
}

const char *efficiency_advice(const statistics *all)
{
    static const double GOOD = 0.8; /* as POP has it */
    double balance = figure(all, "load_balance").real;
    double communication = figure(all, "communication_efficiency").real;
    if (isnan(balance) || figure(all, "ranks").count < 2 || figure(all, "mpi_seconds").real == 0)
        return NULL;
    if (balance * communication >= GOOD)
        return "look first at the program's own work: little time is lost to MPI";
    if (balance < communication)
        return "look first at the load balance: some ranks have much more work than others";
    double lost = (1 - communication) * figure(all, "seconds").real;
    return start_up_seconds(all) > lost / 2
               ? "look first at the run without MPI_Init, which loses most: --from leaves it out"
               : "look first at communication: even the busiest rank spends much time in MPI";
}
