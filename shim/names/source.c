#include "names/source.h"

void (*open_enclosing_scopes)(void);
