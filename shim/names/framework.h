/* What the sources that speak to frameworks share. Any thread may call these, outside the account. */
#ifndef MEMPROF_NAMES_FRAMEWORK_H
#define MEMPROF_NAMES_FRAMEWORK_H

#include "account/ops.h"

/* Opens a scope until framework_end is given the same token, which is any address that is unique meanwhile.
 */
void framework_begin(struct op_name name, const void *token);
void framework_end(const void *token);

/* Reports a boundary of a StepRule. */
void framework_step(unsigned rule);

/* Whether such a boundary would end a step. */
bool framework_steps_count(unsigned rule);

#endif
