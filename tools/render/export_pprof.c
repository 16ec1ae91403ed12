#include "render/exports.h"

/* A traced op has no stack, so it stands for one, with an allocation for each execution. */
static struct pprof_sample sample_of_traced(const struct site *site)
{
    const char *empty = text_intern("");
    const struct frame *frame =
        frame_intern((struct frame){.symbol = site->op->name, .module = empty, .file = empty});

    return (struct pprof_sample){stack_push(NULL, frame), site->op->name, site->space->placement,
                                 site->op->calls,         site->bytes,    0,
                                 site->persistent_bytes};
}

void export_pprof_samples(struct pprof *pprof, const struct profile *profile, bool software_is_host)
{
    EACH_POINTER(struct site, site, profile->sites) {
        if (site->allocs && site_is_summed(site))
            pprof_add_sample(pprof, (struct pprof_sample){site_stack(site), site_op(site),
                                                          space_placement(site->space, software_is_host),
                                                          site->allocs, site->bytes, site->live_allocs,
                                                          site->live_bytes});
        else if (site->bytes && site->op && site->op->kind == OP_TRACED)
            pprof_add_sample(pprof, sample_of_traced(site));
    }
}
