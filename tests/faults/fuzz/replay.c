/* Usage: replay TARGET DIRECTORY MUTANTS [FINDING...]
 * Runs a fuzz target without libFuzzer: on its seeds, which go to DIRECTORY, on MUTANTS seeded
 * changes of each, and on earlier findings. Prints the number of inputs. */
#include "fuzz.h"

static uint64_t run_file(const fuzz_target *target, const char *path, uint64_t mutants)
{
    bytes input = {0};
    load_file(path, &input);
    REQUIRE(input.size > 0);
    fuzz_run(target, input.data, input.size);
    for (uint64_t i = 0, random = 0; i < mutants; i++) {
        uint8_t *at = input.data + random_below(&random, input.size), before = *at;
        *at = (uint8_t)random_next(&random);
        fuzz_run(target, input.data, input.size);
        *at = before;
    }
    bytes_free(&input);
    return 1 + mutants;
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 4);
    const fuzz_target *target = fuzz_start(argv[1]);
    fuzz_write_seeds(target, argv[2]);
    bytes names = {0};
    uint64_t inputs = 0;
    MUST(directory_list(argv[2], &names));
    for (const char *name = NULL; (name = next_name(&names, name));) {
        file_path path;
        MUST(path_format(&path, "%s/%s", argv[2], name));
        inputs += run_file(target, path.text, number_of(argv[3]));
    }
    for (int i = 4; i < argc; i++)
        inputs += run_file(target, argv[i], 0);
    bytes_free(&names);
    printf("%" PRIu64 "\n", inputs);
    return 0;
}
