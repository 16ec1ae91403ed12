/* Takes each step of a struct name_source, for all of them. */
#ifndef MEMPROF_NAMES_LIST_H
#define MEMPROF_NAMES_LIST_H

void name_sources_start(void);

/* Lets them answer look-ups. Call once the settings are read, whether or not the process records. */
void name_sources_offer_answers(void);

/* Visits the environment variables that must name the shim, unless the user has set them. */
enum { NAME_VARIABLE_LIMIT = 4 };
void name_sources_each_variable(void (*visit)(const char *variable, void *context), void *context);
void name_sources_forked(void);

#endif
