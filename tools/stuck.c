/* tarc stuck: where a running or dead job is, and who waits for whom. */
#include "common/arguments.h"
#include "common/input.h"
#include "common/messages.h"
#include "stuck/output.h"
#include "verb.h"

static const struct argp parser = {
    .parser = pass_input_to_child,
    .children = (const struct argp_child[]){{.argp = &archive_parser}, {0}},
    .doc = "Show where each rank and thread of a running or dead job is, for how long, and whom it "
           "waits for. Names wait cycles, ranks missing from a collective and ranks that never "
           "started. It reads only the ends of the archive's files, and leaves the job alone.\v"
           "The exit status is 3 for as long as the job has not finished.\n\n"
           "Examples:\n"
           "  tarc stuck app.tarc\n"
           "  tarc stuck --json app.tarc | jq .cycles\n"
           "  tarc run --hang-after 60s -o app.tarc -- mpirun -n 4 ./app",
};

static int run(int argc, char **argv)
{
    archive_arguments arguments = {0};
    parse_arguments(&parser, argc, argv, 0, &arguments);
    tarc_reader *reader = open_archive(arguments.path);
    if (!reader)
        return EXIT_FAILED;
    tarc_analysis *analysis = open_analysis(reader, NULL);
    tarc_diagnosis *diagnosis;
    int status = outcome_of(tarc_diagnose(analysis, &diagnosis));
    if (diagnosis && arguments.json)
        json_print(diagnosis_json(reader, diagnosis));
    else if (diagnosis)
        print_diagnosis(reader, diagnosis, stdout);
    tarc_diagnosis_free(diagnosis);
    tarc_analysis_close(analysis);
    /* That the job is unfinished is the subject of the output, and needs no warning. */
    bool lost =
        archive_has(reader, TARC_PROBLEM_DAMAGED) || archive_has(reader, TARC_PROBLEM_DROPPED);
    return (lost ? close_archive : close_archive_quietly)(reader, status);
}

const verb stuck_verb = {"stuck", "Show where a running or dead job is stuck", &parser, run};
