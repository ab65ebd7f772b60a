/* Writes the archive that standard input describes, playing all of its processes.
 * tests/support/script.py writes the input. Words are percent-encoded, and a line is one of:
 *
 *   open RANK SIZE WORLD TICKS_PER_SECOND CALLER_IDS   (0 ticks: the real clock)
 *   on PROCESS THREAD          chooses the writer; with caller ids, THREAD is the location
 *   comm NUMBER NAME RANK...   a communicator, to which cNUMBER then refers
 *   property NAME VALUE
 *   close PROCESS
 *   echo
 *   EVENT_KIND TIME VALUE... [+ ATTRIBUTE TYPE VALUE...]
 *   DEFINITION_KIND VALUE...   (a String's last word is its text)
 *
 * A value is a number, "now", "world", cNUMBER, or a name after r (region), s (string),
 * m (counter), p (counter of the process) or a (attribute). Whatever is not closed at the end is
 * left as a crash leaves it. */
#include <tarc/tarc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PROCESSES = 256, MOST_THREADS = 16, MOST_COMMUNICATORS = 16, MOST_WORDS = 512 };

typedef struct process {
    tarc_archive *archive;
    bool caller_ids;
    tarc_writer *writers[MOST_THREADS];
    tarc_id communicators[MOST_COMMUNICATORS];
} process;

static process processes[MOST_PROCESSES], *current;
static size_t process_count;
static tarc_writer *writer;

static void check(tarc_status status)
{
    if (status == TARC_OK)
        return;
    fprintf(stderr, "scripted: %s\n", tarc_error_message());
    _exit(1);
}

static uint64_t number(const char *word)
{
    return strtoull(word, NULL, 10);
}

static uint64_t value(const char *word)
{
    switch (word[0]) {
    case 'n':
        return tarc_now(writer);
    case 'w':
        return tarc_world(current->archive);
    case 'c':
        return current->communicators[number(word + 1) % MOST_COMMUNICATORS];
    case 'r':
        return tarc_region(current->archive, word + 1);
    case 's':
        return tarc_string(current->archive, word + 1);
    case 'm':
        return tarc_counter(current->archive, word + 1, "");
    case 'p':
        return tarc_process_counter(current->archive, word + 1, "");
    case 'a':
        return tarc_attribute_name(current->archive, word + 1, TARC_TYPE_UINT64);
    default:
        return number(word);
    }
}

static void open_process(const char *path, char **words)
{
    current = &processes[process_count++ % MOST_PROCESSES];
    current->caller_ids = number(words[5]);
    tarc_options options = {.rank = number(words[1]),
                            .size = number(words[2]),
                            .join = true,
                            .job = getenv("TARC_JOB") ? NULL : "scripted",
                            .world = words[3],
                            .creator = getenv("SCRIPTED_CREATOR"),
                            .caller_ids = current->caller_ids,
                            .clock = number(words[4]) ? TARC_CLOCK_CALLER : TARC_CLOCK_MONOTONIC,
                            .ticks_per_second = number(words[4])};
    check(tarc_open(path, &options, &current->archive));
}

static void choose_writer(char **words)
{
    current = &processes[number(words[1]) % MOST_PROCESSES];
    uint64_t thread = number(words[2]);
    tarc_writer **chosen = &current->writers[thread % MOST_THREADS];
    if (!*chosen && !current->caller_ids) {
        char name[32];
        snprintf(name, sizeof name, "thread %d", (int)thread);
        thread = tarc_location(current->archive, name, TARC_LOCATION_TYPE_CPU_THREAD);
    }
    if (!*chosen)
        *chosen = tarc_writer_open(current->archive, thread);
    writer = *chosen;
}

static void define_communicator(char **words, size_t count)
{
    uint32_t ranks[MOST_WORDS];
    for (size_t i = 3; i < count; i++)
        ranks[i - 3] = number(words[i]);
    tarc_key key = tarc_key_derive(tarc_about(current->archive)->world, words[1], strlen(words[1]));
    current->communicators[number(words[1]) % MOST_COMMUNICATORS] =
        tarc_communicator(current->archive, words[2], key, ranks, count - 3);
}

static uint32_t item_count(const tarc_kind *kind, size_t values)
{
    return kind->item_width ? (values - kind->field_count) / kind->item_width : 0;
}

static void write_record(const tarc_kind *kind, char **words, size_t count)
{
    uint64_t values[MOST_WORDS] = {0};
    tarc_attribute attributes[MOST_WORDS];
    const char *text = kind->flags & TARC_KIND_TEXT ? words[--count] : NULL;
    size_t used = 0, next = 1;
    for (; next < count && strcmp(words[next], "+") != 0; next++)
        values[used++] = value(words[next]);
    uint32_t attribute_count = 0;
    for (next++; next + 2 < count; next += 3)
        attributes[attribute_count++] =
            (tarc_attribute){value(words[next]), value(words[next + 1]), value(words[next + 2])};
    if (kind->flags & TARC_KIND_EVENT) {
        check(
            tarc_write(writer, &(tarc_event){values[0], 0, kind->number, item_count(kind, used - 1),
                                             values + 1, values + 1 + kind->field_count, attributes,
                                             attribute_count}));
        return;
    }
    tarc_definition definition = {kind->number, item_count(kind, used), values,
                                  values + kind->field_count, text};
    check(kind->flags & TARC_KIND_LOCAL
              ? tarc_declare_local(current->archive, tarc_writer_location(writer), &definition)
              : tarc_declare(current->archive, &definition));
}

static const tarc_kind *kind_named(const char *name)
{
    for (uint32_t i = 0; i < TARC_KIND_LIMIT; i++)
        if (tarc_kind_of(i) && strcmp(tarc_kind_of(i)->name, name) == 0)
            return tarc_kind_of(i);
    fprintf(stderr, "scripted: no command %s\n", name);
    _exit(2);
}

static char *decode(char *word)
{
    char *end = word;
    for (const char *next = word; *next;) {
        bool coded = *next == '%';
        *end++ = coded ? (char)strtol((char[]){next[1], next[2], 0}, NULL, 16) : *next;
        next += coded ? 3 : 1;
    }
    *end = '\0';
    return word;
}

static void obey(const char *path, char **words, size_t count)
{
    if (count == 6 && strcmp(words[0], "open") == 0)
        open_process(path, words);
    else if (count == 3 && strcmp(words[0], "on") == 0)
        choose_writer(words);
    else if (count > 3 && strcmp(words[0], "comm") == 0)
        define_communicator(words, count);
    else if (count == 3 && strcmp(words[0], "property") == 0)
        check(tarc_set_property(current->archive, words[1], words[2]));
    else if (count == 2 && strcmp(words[0], "close") == 0)
        check(tarc_close(processes[number(words[1]) % MOST_PROCESSES].archive));
    else if (count == 1 && strcmp(words[0], "echo") == 0)
        dprintf(STDOUT_FILENO, "echo\n");
    else if (count > 0)
        write_record(kind_named(words[0]), words, count);
}

int main(int argc, char **argv)
{
    char *line = NULL, *words[MOST_WORDS];
    size_t size = 0;
    current = processes;
    while (argc == 2 && getline(&line, &size, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        size_t count = 0;
        for (char *rest = line; rest && count < MOST_WORDS;)
            words[count++] = decode(strsep(&rest, " "));
        obey(argv[1], words, count);
    }
    _exit(argc == 2 ? 0 : 2);
}
