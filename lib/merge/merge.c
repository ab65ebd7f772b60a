#include "merge/merge.h"

#include "merge/combine.h"
#include "merge/selection.h"
#include "otf2/convert/convert.h"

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
    file_path whole;
    TRY(path_format(&whole, "%s.unfiltered", path));
    TRY(combine_inputs(run, inputs, &(tarc_merge_options){0}, whole.text));
    source_list merged;
    tarc_status status = sources_find(run, &merged, (const char *[]){whole.text}, 1);
    if (status == TARC_OK)
        status = combine_inputs(run, &merged, how, path);
    sources_free(&merged);
    return status;
}

tarc_status assemble(conversion *run, source_list *inputs, const staging *stage, file_path *built)
{
    tarc_merge_options how = run->options;
    bool filters = has_filters(&how), imports = false;
    for (size_t i = 0; i < inputs->count; i++)
        imports |= inputs->at[i].stem != NULL;
    /* No effort goes into events that a filter may drop. */
    how.recompress |= imports && filters && how.effort != TARC_EFFORT_DEFAULT;
    bool only_imports = imports && inputs->count == 1 && !filters;
    TRY(sources_import(run, inputs, stage->directory.text,
                       how.recompress && !only_imports ? TARC_EFFORT_DEFAULT : how.effort));
    if (only_imports)
        return path_format(built, "%s", inputs->at->archive);
    TRY(path_format(built, "%s/output", stage->directory.text));
    return filters && inputs->count > 1 ? combine_then_filter(run, inputs, &how, built->text)
                                        : combine_inputs(run, inputs, &how, built->text);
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
        file_path path;
        TRY(input->stem ? path_format(&path, "%s" OTF2_ANCHOR_ENDING, input->stem)
                        : path_format(&path, "%s", input->archive));
        TRY(check_input_is_outside(output, path.text));
    }
    return TARC_OK;
}

tarc_status merge_to(conversion *run, source_list *inputs, const char *output)
{
    file_path built;
    staging stage;
    TRY(check_inputs_are_outside(inputs, output));
    TRY(check_tarc_output(output, run->options.force));
    TRY(staging_open(&stage, output));
    tarc_status status = assemble(run, inputs, &stage, &built);
    if (status == TARC_OK)
        status = count_result(run, built.text);
    if (status == TARC_OK)
        status = publish_tarc(&stage, built.text, output, run->options.force);
    staging_close(&stage);
    return status;
}

static tarc_status merge(conversion *run, const char *const *paths, size_t count, const char *typed)
{
    file_path tidy;
    TRY(tidy_path(&tidy, typed));
    const char *output = tidy.text;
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
