/* Descriptors get the lowest free number. Programs count on that, write to 1 and 2 without asking
 * whether they are open, and close all others without asking whose they are. So tarc's stand aside,
 * at numbers that a program is the last to get. */
#ifndef TARC_SUPPORT_ASIDE_H
#define TARC_SUPPORT_ASIDE_H

enum { STANDARD_STREAMS = 3 };

/* Moves a descriptor there, and gives its new number, or the old if no other is free. With each
 * `turn` that is another, so a number that the program has closed stays closed for long. -1, with
 * EBADF, if the program has closed it meanwhile: it then no longer has the status `flags`. */
int descriptor_move_aside(int descriptor, int flags, unsigned turn);

/* Fills those of 0, 1 and 2 that are closed, so that open() cannot give them out. Reads and writes
 * fail there as before. Unplugging takes the result, and keeps errno. */
unsigned standard_streams_plug(void);
void standard_streams_unplug(unsigned plugged);

#endif
