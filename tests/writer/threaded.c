/* What a runtime does around its writers: threaded SCENARIO PATH. It fails if a check does. */
#include <dirent.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tarc/tarc.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: not so: %s (%s)\n", __LINE__, #condition,                    \
                    tarc_error_message());                                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define OK(call) REQUIRE((call) == TARC_OK)

enum { WAVE = 8, WAVES = 400, MANY_VISITS = 100000 };

static tarc_archive *archive;
static const char *path;

static void visit(const char *name, int times)
{
    tarc_id region = tarc_region(archive, name);
    for (int i = 0; i < times; i++) {
        OK(tarc_enter(tarc_thread_writer(archive), region));
        OK(tarc_leave(tarc_thread_writer(archive), region));
    }
}

static void on_new_threads(void *(*work)(void *), int count)
{
    pthread_t threads[WAVE];
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *visit_once(void *unused)
{
    visit("short", 1);
    return unused;
}

/* The entries of a directory of /proc that link to something whose name holds `text`. */
static int count_links(const char *directory, const char *text)
{
    DIR *listing = opendir(directory);
    REQUIRE(listing);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char target[4096] = "";
        if (readlinkat(dirfd(listing), entry->d_name, target, sizeof target - 1) > 0)
            count += strstr(target, text) != NULL;
    }
    closedir(listing);
    return count;
}

/* The bytes of this process's mappings of files whose name holds `text`. */
static unsigned long mapped_bytes(const char *text)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps);
    unsigned long total = 0;
    for (char line[4096], *end; fgets(line, sizeof line, maps);) {
        unsigned long first = strtoul(line, &end, 16);
        total += strstr(line, text) ? strtoul(end + 1, NULL, 16) - first : 0;
    }
    fclose(maps);
    return total;
}

/* Prints descriptors, bytes of stage and bytes of heap: after some threads, and after all. The
 * later threads take turns: each that ends beside another may add an encoder, which would hide a
 * leak. */
static void short_threads(void)
{
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
    for (int wave = 1; wave <= WAVES; wave++) {
        int together = wave <= WAVES / 4 ? WAVE : 1;
        for (int started = 0; started < WAVE; started += together)
            on_new_threads(visit_once, together);
        if (wave == WAVES / 4 || wave == WAVES)
            printf("%d %lu %zu\n", count_links("/proc/self/fd", path), mapped_bytes(path),
                   mallinfo2().uordblks + mallinfo2().hblkhd);
    }
}

static pthread_key_t late_key;

static void visit_while_ending(void *unused)
{
    (void)unused;
    visit("destructor", 1);
}

static void *end_with_destructor(void *unused)
{
    visit("body", 1);
    pthread_setspecific(late_key, &late_key);
    return unused;
}

/* The program's key is younger than tarc's, so its destructor is called later. */
static void late_destructor(void)
{
    visit("main", 1);
    REQUIRE(pthread_key_create(&late_key, visit_while_ending) == 0);
    on_new_threads(end_with_destructor, 1);
}

static pthread_barrier_t turn;

static void *outlive(void *unused)
{
    visit("pool", 1);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    return unused;
}

static void outliving_thread(void)
{
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    REQUIRE(pthread_create(&thread, NULL, outlive, NULL) == 0);
    pthread_barrier_wait(&turn);
    OK(tarc_close(archive));
    archive = NULL;
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
}

static void require_success(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void as_forked_child(tarc_writer *inherited, tarc_id region)
{
    REQUIRE(count_links("/proc/self/fd", path) == 0 && mapped_bytes(path) == 0);
    REQUIRE(tarc_enter(inherited, region) == TARC_ERROR_FORKED);
    REQUIRE(tarc_enter(tarc_thread_writer(archive), region) == TARC_ERROR_FORKED);
    REQUIRE(tarc_region(archive, "child") == TARC_NO_ID);
    REQUIRE(tarc_close(archive) == TARC_ERROR_FORKED);
    OK(tarc_open("child.tarc", NULL, &archive));
    visit("child", 1);
    OK(tarc_close(archive));
    _exit(0);
}

static void children(void)
{
    visit("parent", MANY_VISITS);
    REQUIRE(count_links("/proc/self/fd", path) > 0 && mapped_bytes(path) > 0);
    tarc_writer *writer = tarc_thread_writer(archive);
    tarc_id region = tarc_region(archive, "parent");
    pid_t child = fork();
    if (child == 0)
        as_forked_child(writer, region);
    require_success(child);

    if ((child = fork()) == 0) {
        execlp("ls", "ls", "-l", "/proc/self/fd", NULL);
        _exit(127);
    }
    require_success(child);
    REQUIRE(system("ls -l /proc/self/fd") == 0); /* NOLINT(cert-env33-c): it is the subject */
    visit("parent", MANY_VISITS);
}

static void replaced(void)
{
    visit("before exec", MANY_VISITS);
    execlp("ls", "ls", "-l", "/proc/self/fd", NULL);
}

/* A host thread learns of each kernel long after it ran. */
static void device_streams(void)
{
    tarc_id kernel = tarc_region(archive, "kernel");
    tarc_writer *host = tarc_thread_writer(archive), *streams[2];
    uint64_t began = tarc_now(host);
    visit("wait", 1);
    for (int i = 0; i < 2; i++) {
        const char *name = i == 0 ? "stream 0" : "stream 1";
        streams[i] = tarc_writer_open(
            archive, tarc_location(archive, name, TARC_LOCATION_TYPE_ACCELERATOR_STREAM));
    }
    for (uint64_t i = 0; i < 6; i++) {
        OK(tarc_enter_at(streams[i % 2], began - 6000 + 1000 * i, kernel));
        OK(tarc_leave_at(streams[i % 2], began - 5500 + 1000 * i, kernel));
    }
    OK(tarc_writer_close(streams[0]));
}

/* NOLINTBEGIN(cert-msc30-c, cert-msc50-cpp, cert-msc32-c, cert-msc51-cpp): they are the subject */
static void random_numbers(void)
{
    srand(7);
    srand48(7);
    const long expected[] = {rand(), rand(), random(), lrand48()};
    srand(7);
    srand48(7);
    REQUIRE(rand() == expected[0]);
    OK(tarc_close(archive));
    OK(tarc_open("second.tarc", &(tarc_options){.join = true}, &archive));
    visit("work", MANY_VISITS);
    OK(tarc_close(archive));
    archive = NULL;
    REQUIRE(rand() == expected[1] && random() == expected[2] && lrand48() == expected[3]);
}
/* NOLINTEND(cert-msc30-c, cert-msc50-cpp, cert-msc32-c, cert-msc51-cpp) */

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"short_threads", short_threads},
        {"late_destructor", late_destructor},
        {"outliving_thread", outliving_thread},
        {"children", children},
        {"replaced", replaced},
        {"device_streams", device_streams},
        {"random_numbers", random_numbers},
    };
    for (size_t i = 0; argc == 3 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        path = argv[2];
        OK(tarc_open(path, NULL, &archive));
        scenarios[i].run();
        OK(tarc_close(archive));
        return 0;
    }
    return 2;
}
