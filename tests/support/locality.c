/* One process of a runtime without MPI.
 *
 *   locality PATH NAME [rendezvous] [join] [rank=N] [size=N] [job=TEXT] [deadline=TIME]
 *            [look] [fallback] [hold] [die] [regions=N]
 *
 * It visits the region NAME and a shared one, and prints the results of open and close. With
 * `look` it first finds PATH missing, and waits for the end of its input. With `fallback` it joins
 * if the rendezvous times out. With `hold` it waits for the end of its input before it closes; with
 * `die` it is killed instead. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/tarc.h>
#include <unistd.h>

static char **words;

/* What follows `prefix` in the first word that starts with it, or NULL. */
static const char *given(const char *prefix)
{
    for (char **word = words; *word; word++)
        if (strncmp(*word, prefix, strlen(prefix)) == 0)
            return *word + strlen(prefix);
    return NULL;
}

static uint32_t number(const char *prefix)
{
    return given(prefix) ? (uint32_t)strtoul(given(prefix), NULL, 10) : 0;
}

static tarc_status report(const char *step, tarc_status status)
{
    printf("%s\t%d\t%s\n", step, (int)status, status == TARC_OK ? "" : tarc_error_message());
    fflush(stdout);
    return status;
}

static void visit(tarc_archive *archive, const char *name)
{
    tarc_id region = tarc_region(archive, name);
    tarc_enter(tarc_thread_writer(archive), region);
    tarc_leave(tarc_thread_writer(archive), region);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    words = argv + 3;
    tarc_options options = {.rendezvous = given("rendezvous"),
                            .join = given("join"),
                            .rank = number("rank="),
                            .size = number("size="),
                            .job = given("job=")};
    if (given("deadline=") && tarc_parse_duration(given("deadline="), &options.deadline_ns))
        return 2;

    if (given("look"))
        report("look", access(argv[1], F_OK) != 0 ? TARC_OK : TARC_ERROR_EXISTS);
    while (given("look") && getchar() != EOF)
        continue;

    tarc_archive *archive;
    tarc_status status = report("open", tarc_open(argv[1], &options, &archive));
    if (status == TARC_ERROR_TIMEOUT && given("fallback")) {
        options.rendezvous = false;
        options.join = true;
        report("join", tarc_open(argv[1], &options, &archive));
    }
    visit(archive, argv[2]);
    visit(archive, "shared");
    for (uint32_t i = 0; i < number("regions="); i++) {
        char name[64];
        snprintf(name, sizeof name, "%.20s %u", argv[2], i);
        visit(archive, name);
    }
    if (given("die"))
        raise(SIGKILL);
    while (given("hold") && getchar() != EOF)
        continue;
    report("close", tarc_close(archive));
    return 0;
}
