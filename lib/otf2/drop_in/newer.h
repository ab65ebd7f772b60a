/* A function of an OTF2 that is newer than the drop-in would go straight to libotf2, and take a
 * handle of ours for its own. So a program that names one gets none. */
#ifndef TARC_OTF2_DROP_IN_NEWER_H
#define TARC_OTF2_DROP_IN_NEWER_H

#define NEWER_THAN_TARC "the program uses %s, of a newer OTF2 than tarc knows"

/* The name of such a function, or NULL. It goes by what is loaded at the first call. */
const char *newer_function(void);

#endif
