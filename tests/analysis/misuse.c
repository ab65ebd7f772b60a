/* What the interface answers to wrong and unusual arguments. */
#include <math.h>
#include <tarc/analysis.h>
#include <tarc/tarc.h>

#include "../support/unit.h"

static tarc_reader *reader;
static tarc_analysis *analysis;

static int open_one_call(void **state)
{
    (void)state;
    tarc_archive *archive;
    assert_int_equal(tarc_open("a.tarc", &(tarc_options){.clock = TARC_CLOCK_CALLER}, &archive),
                     TARC_OK);
    tarc_id region = tarc_region(archive, "MPI_Barrier");
    tarc_enter_at(tarc_thread_writer(archive), 1, region);
    tarc_leave_at(tarc_thread_writer(archive), 2, region);
    return tarc_close(archive) || tarc_reader_open("a.tarc", &reader) ||
           tarc_analysis_open(reader, NULL, &analysis);
}

static int close_it(void **state)
{
    (void)state;
    tarc_analysis_close(analysis);
    tarc_reader_close(reader);
    return tarc_remove("a.tarc");
}

static void an_analysis_that_failed_to_open_is_refused(void **state)
{
    (void)state;
    tarc_profile *profile;
    tarc_stats *stats;
    tarc_findings *findings;
    tarc_diagnosis *diagnosis;
    tarc_cut *cut;
    bool progressed;
    assert_int_equal(tarc_walk(NULL, &(tarc_visitor){0}), TARC_ERROR_ARGUMENT);
    assert_int_equal(tarc_profile_gather(NULL, 0, 1, &profile), TARC_ERROR_ARGUMENT);
    assert_int_equal(tarc_stats_make(NULL, NULL, 0, NULL, &stats), TARC_ERROR_ARGUMENT);
    assert_int_equal(tarc_verify(NULL, &findings), TARC_ERROR_ARGUMENT);
    assert_int_equal(tarc_diagnose(NULL, &diagnosis), TARC_ERROR_ARGUMENT);
    assert_int_equal(tarc_cut_plan(NULL, &(tarc_cut_options){0}, &cut), TARC_ERROR_ARGUMENT);
    assert_int_equal(tarc_has_progressed(NULL, 0, 1, &progressed), TARC_ERROR_NOT_FOUND);
    assert_false(profile || stats || findings || diagnosis || cut);
    assert_false(tarc_analysis_process(NULL, 0) || tarc_analysis_place(NULL, 0));
}

static void a_cut_cannot_end_before_it_begins(void **state)
{
    (void)state;
    tarc_cut *cut;
    assert_int_equal(tarc_cut_plan(analysis, &(tarc_cut_options){.from = 2, .to = 1}, &cut),
                     TARC_ERROR_ARGUMENT);
}

static void an_empty_profile_adds_nothing_and_a_missing_cell_is_no_zero(void **state)
{
    (void)state;
    tarc_profile *profiles[2];
    tarc_stats *stats;
    assert_int_equal(tarc_profile_gather(analysis, 0, 0, &profiles[0]), TARC_OK);
    assert_int_equal(tarc_profile_gather(analysis, 0, 1, &profiles[1]), TARC_OK);
    assert_int_equal(tarc_stats_make(analysis, profiles, 2, NULL, &stats), TARC_OK);
    assert_true(tarc_stats_number(stats, "regions", 0, "calls") == 1);
    assert_true(tarc_stats_number(stats, "summary", 0, "mpi_seconds") > 0);
    assert_true(isnan(tarc_stats_number(stats, "summary", 0, "mpi_second")));
    assert_true(isnan(tarc_stats_number(stats, "regions", 0, "region")));
    tarc_stats_free(stats);
    tarc_profile_free(profiles[0]);
    tarc_profile_free(profiles[1]);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_one_call, close_it)

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(an_analysis_that_failed_to_open_is_refused),
        CASE(a_cut_cannot_end_before_it_begins),
        CASE(an_empty_profile_adds_nothing_and_a_missing_cell_is_no_zero)};
    return RUN_UNIT_TESTS(cases, argc, argv);
}
