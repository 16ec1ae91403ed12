/* PyTorch's operators, ranges, modules and steps. */
#ifndef MEMPROF_NAMES_TORCH_TORCH_H
#define MEMPROF_NAMES_TORCH_TORCH_H

#include "base/compiler.h"

/* modules.c: the nn.Modules whose calls are on the thread's Python stack. */

/* Opens a scope for each one that no open scope stands for yet. They end with the next scope that is opened.
 * Call outside the account: this may take the GIL. */
void torch_open_modules(void);
void torch_forget_modules(void);

/* returns.c: steps for a program with no optimizer. */

/* Says which call of a module is the outermost now, by its frame; NULL for none. Its return ends a step. */
void torch_follow_outermost(const void *frame);

/* parallel.c: makes OpenMP's workers continue the scope of the thread that they work for. */
void torch_follow_workers(void *library);

/* Makes pools of the caching allocators in `library` and what it depends on. */
void torch_follow_allocators(void *library);

#endif
