/* Linked in the encoder's place, it leaves the cost of all else: the floor for any codec. The
 * chunks are empty, so the archive is of no use. */
#include "codec/encoder.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
tarc_status __wrap_encoder_encode(encoder *coder, raw_events input, const region_stack *before,
                                  region_stack *after, bytes *output, frame_header *header)
{
    (void)coder, (void)before, (void)after, (void)output;
    header->events = input.word_count;
    header->times = (time_range){input.base_time, input.base_time};
    return TARC_OK;
}
