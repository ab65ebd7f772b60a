#include "merge/source.h"

#include "otf2/convert/convert.h"
#include "rewrite/workers.h"
#include "support/map.h"

#include <string.h>

static tarc_status take_facts(source *input, const tarc_reader *reader)
{
    input->summary = *tarc_reader_summary(reader);
    input->summary.uuid = NULL;
    input->summary.creator = strdup(input->summary.creator);
    input->summary.job = strdup(input->summary.job);
    NEED(input->summary.creator && input->summary.job);
    input->opened = input->summary.processes > 0 ? tarc_reader_process(reader, 0)->opened : 0;
    for (size_t i = 0; i < input->summary.processes; i++)
        NEED(ARRAY_PUSH(input->parts, tarc_private_describe_part(reader, i)));
    return TARC_OK;
}

static tarc_status survey(source *input, const char *archive)
{
    tarc_reader *reader;
    TRY(tarc_private_open_to_copy(archive, &reader));
    tarc_status status = take_facts(input, reader);
    tarc_reader_close(reader);
    TRY(status);
    return (input->archive = strdup(archive)) ? TARC_OK : fail_memory();
}

static tarc_status find_source(source *input, const char *typed)
{
    file_path path, stem;
    TRY(tidy_path(&path, typed));
    NEED(input->name = strdup(path.text));
    tarc_status status = survey(input, path.text);
    if (status != TARC_ERROR_NOT_ARCHIVE && status != TARC_ERROR_NOT_FOUND)
        return status;
    status = otf2_find_stem(path.text, &stem);
    if (status == TARC_ERROR_NOT_ARCHIVE)
        return tarc_set_error(status, 0, "%s, and is no tarc archive", tarc_error_message());
    TRY(status);
    return (input->stem = strdup(stem.text)) ? TARC_OK : fail_memory();
}

tarc_status sources_find(conversion *run, source_list *list, const char *const *paths, size_t count)
{
    *list = (source_list){.at = calloc(count + 1, sizeof *list->at), .ticks_per_second = 1};
    NEED(list->at);
    if (count == 0 || !paths)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no input");
    begin_activity(run, "opening", count);
    for (size_t i = 0; i < count; i++) {
        TRY(find_source(&list->at[list->count++], paths[i]));
        TRY(report_progress(run, 1));
    }
    return TARC_OK;
}

void sources_free(source_list *list)
{
    for (source *input = list->at; input && input < list->at + list->count; input++) {
        free(input->name);
        free(input->stem);
        free(input->archive);
        free((char *)input->summary.creator);
        free((char *)input->summary.job);
        free(input->parts.at);
    }
    free(list->at);
}

typedef struct {
    conversion *run;
    source_list *list;
    const char *directory;
    tarc_effort effort;
} importing;

static tarc_status import_some(void *context, task_queue *queue)
{
    const importing *all = context;
    for (size_t i; next_task(queue, &i);) {
        source *input = &all->list->at[i];
        file_path path;
        if (!input->stem)
            continue;
        TRY(path_format(&path, "%s/input-%zu", all->directory, i));
        TRY(import_otf2(all->run, input->stem, all->list->count > 1 ? input->name : NULL, path.text,
                        all->effort));
        TRY(survey(input, path.text));
    }
    return TARC_OK;
}

tarc_status refuse_double(const source *first, const source *second)
{
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                          "%s and %s are the same archive, or one was made from the other: its "
                          "events would count twice",
                          first->name, second->name);
}

tarc_status refuse_undated(const source *input)
{
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                          "%s has no date, so it cannot be aligned by wall time: align by 'start' "
                          "or 'none'",
                          input->name);
}

/* What can be refused is refused before the long work. After an import, which gives new ids,
 * nothing would show that two inputs are the same. */
static tarc_status admit_otf2(const conversion *run, const source_list *list, size_t index,
                              key_map *seen, uint64_t *bytes)
{
    const source *input = &list->at[index];
    otf2_glance glance;
    uint64_t earlier;
    bool dated = true;
    TRY(otf2_take_glance(input->stem, &glance));
    *bytes += glance.event_bytes;
    if (key_map_get(seen, glance.identity, &earlier))
        return refuse_double(&list->at[earlier], input);
    NEED(key_map_put(seen, glance.identity, index));
    if (list->count > 1 && run->options.align == TARC_ALIGN_WALL)
        TRY(otf2_has_date(input->stem, &dated));
    return dated ? TARC_OK : refuse_undated(input);
}

tarc_status sources_import(conversion *run, source_list *list, const char *directory,
                           tarc_effort effort)
{
    uint64_t bytes = 0;
    key_map seen = {0};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < list->count && status == TARC_OK; i++)
        if (list->at[i].stem)
            status = admit_otf2(run, list, i, &seen, &bytes);
    key_map_free(&seen);
    TRY(status);
    begin_activity(run, "reading OTF2", bytes);
    return run_workers(run, list->count, import_some, &(importing){run, list, directory, effort});
}
