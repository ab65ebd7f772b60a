/* The fuzz targets. Each puts its input in the place of one file of a small archive, with right
 * checksums and compression around it so that it reaches the parser, and reads the whole archive.
 */
#ifndef TARC_TESTS_FAULTS_FUZZ_H
#define TARC_TESTS_FAULTS_FUZZ_H

#include "../common.h"
#include "store/layout.h"

typedef struct {
    const char *name;
    void (*seed)(void); /* calls seed_save() for some good inputs */
    void (*run)(uint8_t mode, span input);
} fuzz_target;

extern const fuzz_target anchor_target, index_target, journal_target;
extern const fuzz_target frame_target, chunk_target, stage_target, lease_target, zip_target;
extern const fuzz_target segment_target;

/* Makes a scratch directory in $TMPDIR, which is removed at exit. */
const fuzz_target *fuzz_start(const char *name);

/* An input's first byte is its mode. Some targets have one that leaves out all wrapping. */
enum { AS_IT_IS = 0x80 };
void fuzz_run(const fuzz_target *target, const uint8_t *data, size_t size);
void fuzz_write_seeds(const fuzz_target *target, const char *directory);
void seed_save(uint8_t mode, const bytes *contents);

typedef struct {
    store files;
    anchor head;
    part_places parts; /* in the order of opening */
} base_archive;

/* The specimen with these flags, written at first use. Its keys are the same in every run. */
base_archive *base_for(unsigned flags);

void load_file(const char *path, bytes *contents);
void replace_file(const char *path, const void *data, size_t size);
void read_everything(const base_archive *base);

/* Where one input stands for several things, a marker parts them. */
void piece_end(bytes *output);
span piece_next(span *input);

/* Appends the anchor's own records, and the descriptors of some kinds from a later release. */
enum { FIRST_NEWER_KIND = 500 };
void put_newer_anchor_records(const base_archive *base, bytes *records);
void replace_anchor(const base_archive *base, span records);

#endif
