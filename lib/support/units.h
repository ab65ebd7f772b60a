/* Settings as people type them, whatever the program's locale. A failure leaves the value. */
#ifndef TARC_SUPPORT_UNITS_H
#define TARC_SUPPORT_UNITS_H

#include <tarc/status.h>

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

tarc_status parse_size(const char *text, uint64_t *bytes);
tarc_status parse_duration(const char *text, uint64_t *nanoseconds);
tarc_status parse_switch(const char *text, bool *on);

#endif
