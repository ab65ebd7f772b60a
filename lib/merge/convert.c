/* tarc_convert(): picks the direction. */
#include "otf2/convert/convert.h"
#include "merge/merge.h"
#include "merge/selection.h"

#include <string.h>
#include <tarc/convert.h>

#define TARC_ENDING ".tarc"

static tarc_status refuse_same_format(const char *input, const char *format, const char *ending)
{
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "%s is %s archive already: convert it to NAME%s",
                          input, format, ending);
}

static tarc_status convert_to_tarc(conversion *run, source_list *inputs, const char *output)
{
    if (!inputs->at->stem && !has_filters(&run->options) && !run->options.recompress)
        return refuse_same_format(inputs->at->name, "a tarc", OTF2_ANCHOR_ENDING);
    return merge_to(run, inputs, output);
}

static tarc_status export_filtered(conversion *run, source_list *inputs, const char *output,
                                   const char *stem)
{
    file_path filtered;
    staging stage;
    run->options.effort = TARC_EFFORT_DEFAULT; /* of a copy that is thrown away */
    TRY(staging_open(&stage, output));
    tarc_status status = assemble(run, inputs, &stage, &filtered);
    run->has_told_notes = run->settles_tails;
    if (status == TARC_OK)
        status = export_otf2(run, filtered.text, stem, output);
    staging_close(&stage);
    return status;
}

static tarc_status convert_to_otf2(conversion *run, source_list *inputs, const char *output)
{
    file_path stem, anchor;
    bool filters = has_filters(&run->options);
    if (inputs->at->stem && !filters && !run->options.unify)
        return refuse_same_format(inputs->at->name, "an OTF2", TARC_ENDING);
    int length = (int)(strlen(output) - strlen(OTF2_ANCHOR_ENDING));
    TRY(path_format(&stem, "%.*s", length, output));
    TRY(path_format(&anchor, "%s" OTF2_ANCHOR_ENDING, stem.text));
    TRY(check_inputs_are_outside(inputs, anchor.text));
    TRY(check_otf2_output(stem.text, run->options.force));
    if (strcmp(output, anchor.text) != 0)
        report(run, TARC_PROBLEM_NOTE, "the anchor is %s, as OTF2 needs lower case", anchor.text);
    run->settles_tails = !inputs->at->stem && inputs->at->summary.beginning_dropped;
    return filters || inputs->at->stem || run->settles_tails
               ? export_filtered(run, inputs, output, stem.text)
               : export_otf2(run, inputs->at->archive, stem.text, output);
}

static bool is_named_for(const char *output, const char *ending)
{
    return has_ending(output, ending) && strlen(basename(output)) > strlen(ending);
}

static tarc_status convert(conversion *run, const char *input, const char *typed_output)
{
    file_path tidy;
    TRY(tidy_path(&tidy, typed_output));
    const char *output = tidy.text;
    bool to_tarc = is_named_for(output, TARC_ENDING);
    if (!to_tarc && !is_named_for(output, OTF2_ANCHOR_ENDING))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "cannot tell the format of %s: name it NAME.tarc or NAME.otf2",
                              output);
    source_list inputs;
    tarc_status status = sources_find(run, &inputs, &input, 1);
    if (status == TARC_OK)
        status = (to_tarc ? convert_to_tarc : convert_to_otf2)(run, &inputs, output);
    sources_free(&inputs);
    return status;
}

tarc_status tarc_convert_sized(const char *input, const char *output,
                               const tarc_merge_options *options, size_t options_size,
                               tarc_merge_result *result, size_t result_size)
{
    conversion run;
    tarc_status status = conversion_begin(&run, options, options_size);
    if (status == TARC_OK)
        status = convert(&run, input, output);
    return conversion_end(&run, status, result, result_size);
}
