/* Usage: TARGET=NAME fuzzer [libFuzzer's options] CORPUS...; the first corpus gets the seeds. */
#include "fuzz.h"

static const fuzz_target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    target = fuzz_start(getenv("TARGET"));
    for (int i = 1; i < *argc; i++) {
        struct stat facts;
        if (stat((*argv)[i], &facts) == 0 && S_ISDIR(facts.st_mode)) {
            fuzz_write_seeds(target, (*argv)[i]);
            break;
        }
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(target, data, size);
    return 0;
}
