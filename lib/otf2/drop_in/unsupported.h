/* Functions that only the real library has. They exist so that a program which names them links,
 * and so that a handle of ours gets an error here instead of being taken apart there. */
#ifndef TARC_OTF2_DROP_IN_UNSUPPORTED_H
#define TARC_OTF2_DROP_IN_UNSUPPORTED_H

#include "real.h"

#define REFUSE(name) FAIL(OTF2_ERROR_INVALID_CALL, "%s is not supported for a tarc archive", #name)

#define ONLY_REAL(name, parameters, handle, ...)                                                   \
    OTF2_ErrorCode name parameters                                                                 \
    {                                                                                              \
        return is_ours(handle) ? REFUSE(name) : CALL_REAL(name, handle, ##__VA_ARGS__);            \
    }

#define GET_ONLY_REAL(result, name, parameters, handle, ...)                                       \
    result name parameters                                                                         \
    {                                                                                              \
        return is_ours(handle) ? (REFUSE(name), NULL)                                              \
                               : CALL_REAL_OR(NULL, name, handle, ##__VA_ARGS__);                  \
    }

#endif
