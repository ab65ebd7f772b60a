#include "merge/merge.h"

#include "merge/combine.h"
#include "merge/selection.h"
#include "otf2/convert/files.h"

static tarc_status combine_inputs(conversion *run, source_list *inputs,
                                  const tarc_merge_options *how, const char *path)
{
    if (inputs->count > 1) {
        TRY(sources_find_jobs(run, inputs));
        TRY(sources_align(run, inputs));
    }
    return combine(run, inputs, how, path);
}

/* Filters speak of the merged archive's ids and times, so they come in a step of their own. */
static tarc_status combine_then_filter(conversion *run, source_list *inputs,
                                       const tarc_merge_options *how, const char *path)
{
    char whole[PATH_MAX];
    TRY(format_path(whole, "%s.unfiltered", path));
    TRY(combine_inputs(run, inputs, &(tarc_merge_options){0}, whole));
    source_list merged;
    tarc_status status = sources_find(run, &merged, (const char *[]){whole}, 1);
    if (status == TARC_OK)
        status = combine_inputs(run, &merged, how, path);
    sources_free(&merged);
    return status;
}

tarc_status assemble(conversion *run, source_list *inputs, const staging *stage,
                     char built[PATH_MAX])
{
    tarc_merge_options how = run->options;
    bool filters = has_filters(&how), imports = false;
    for (size_t i = 0; i < inputs->count; i++)
        imports |= inputs->at[i].stem != NULL;
    /* No effort goes into events that a filter may drop. */
    how.recompress |= imports && filters && how.effort != TARC_EFFORT_DEFAULT;
    bool only_imports = imports && inputs->count == 1 && !filters;
    TRY(sources_import(run, inputs, stage->directory,
                       how.recompress && !only_imports ? TARC_EFFORT_DEFAULT : how.effort));
    if (only_imports)
        return format_path(built, "%s", inputs->at->archive);
    TRY(format_path(built, "%s/output", stage->directory));
    return filters && inputs->count > 1 ? combine_then_filter(run, inputs, &how, built)
                                        : combine_inputs(run, inputs, &how, built);
}

static tarc_status count_result(conversion *run, const char *path)
{
    tarc_reader *reader;
    TRY(tarc_reader_open(path, &reader));
    run->result.events = tarc_reader_summary(reader)->events;
    run->result.locations = tarc_reader_summary(reader)->locations;
    tarc_reader_close(reader);
    return report_progress(run, 0);
}

tarc_status check_inputs_are_outside(const source_list *inputs, const char *output)
{
    for (const source *input = inputs->at; input < inputs->at + inputs->count; input++) {
        char path[PATH_MAX];
        TRY(input->stem ? format_path(path, "%s" OTF2_ANCHOR_ENDING, input->stem)
                        : format_path(path, "%s", input->archive));
        TRY(check_input_is_outside(output, path));
    }
    return TARC_OK;
}

tarc_status merge_to(conversion *run, source_list *inputs, const char *output)
{
    char built[PATH_MAX];
    staging stage;
    TRY(check_inputs_are_outside(inputs, output));
    TRY(check_tarc_output(output, run->options.force));
    TRY(staging_open(&stage, output));
    tarc_status status = assemble(run, inputs, &stage, built);
    if (status == TARC_OK)
        status = count_result(run, built);
    if (status == TARC_OK)
        status = publish_tarc(&stage, built, output, run->options.force);
    staging_close(&stage);
    return status;
}

static tarc_status merge(conversion *run, const char *const *paths, size_t count, const char *typed)
{
    char output[PATH_MAX];
    TRY(tidy_path(output, typed));
    if (has_ending(output, OTF2_ANCHOR_ENDING) || has_ending(output, ".json"))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "%s would be a tarc archive: name it NAME.tarc, and convert that",
                              output);
    source_list inputs;
    tarc_status status = sources_find(run, &inputs, paths, count);
    if (status == TARC_OK)
        status = merge_to(run, &inputs, output);
    sources_free(&inputs);
    return status;
}

tarc_status tarc_merge_sized(const char *const *inputs, size_t count, const char *output,
                             const tarc_merge_options *options, size_t options_size,
                             tarc_merge_result *result, size_t result_size)
{
    conversion run;
    tarc_status status = conversion_begin(&run, options, options_size);
    if (status == TARC_OK)
        status = merge(&run, inputs, count, output);
    return conversion_end(&run, status, result, result_size);
}
