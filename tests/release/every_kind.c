/* every_kind PATH [kill]: an archive with every kind of record that a caller can give,
 * closed or killed. */
#include <err.h>
#include <signal.h>
#include <tarc/tarc.h>

/* Enough for both written chunks and staged events. */
enum { ROUNDS = 20, BUFFER_BYTES = 4096, MOST_VALUES = 32 };

static void must(tarc_status status)
{
    if (status != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

static uint64_t ones[MOST_VALUES];

static void declare(tarc_archive *archive, const tarc_kind *kind)
{
    tarc_definition definition = {kind->number, kind->item_width > 0, ones, ones,
                                  kind->flags & TARC_KIND_TEXT ? "one" : NULL};
    must(kind->flags & TARC_KIND_LOCAL ? tarc_declare_local(archive, 1, &definition)
                                       : tarc_declare(archive, &definition));
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < MOST_VALUES; i++)
        ones[i] = 1;
    tarc_archive *archive;
    tarc_options options = {
        .caller_ids = true, .clock = TARC_CLOCK_CALLER, .buffer_bytes = BUFFER_BYTES};
    must(tarc_open(argv[1], &options, &archive));
    must(tarc_set_property(archive, "name", "value"));
    tarc_writer *writer = tarc_writer_open(archive, 1);
    const tarc_attribute attribute = {1, TARC_TYPE_UINT64, 1};
    for (uint32_t time = 0; time < ROUNDS * TARC_KIND_LIMIT; time++) {
        const tarc_kind *kind = tarc_kind_of(time % TARC_KIND_LIMIT);
        if (kind && kind->flags & TARC_KIND_EVENT)
            must(tarc_write(writer, &(tarc_event){time, 0, kind->number, kind->item_width > 0, ones,
                                                  ones, &attribute, 1}));
        else if (kind && time < TARC_KIND_LIMIT && !(kind->flags & TARC_KIND_NOT_OTF2))
            declare(archive, kind);
    }
    if (argc > 2)
        (void)raise(SIGKILL);
    must(tarc_close(archive));
    return 0;
}
