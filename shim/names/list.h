/* Takes each step of a struct name_source, for all of them. */
#ifndef MEMPROF_NAMES_LIST_H
#define MEMPROF_NAMES_LIST_H

void name_sources_start(void);
void name_sources_forked(void);

#endif
