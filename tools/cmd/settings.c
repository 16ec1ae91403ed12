#include "cmd/settings.h"

#include "base/options.h"

static char *setting_values[OPTION_COUNT];
static gboolean setting_switches[OPTION_COUNT];

const GOptionEntry *setting_flags(void)
{
    static GOptionEntry flags[OPTION_COUNT + 1];

    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_row *row = &option_table[i];

        flags[i] = (GOptionEntry){row->flag,
                                  i == OPTION_OUT ? 'o' : 0,
                                  0,
                                  row->expected ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
                                  row->expected ? (void *)&setting_values[i] : &setting_switches[i],
                                  text_printf("%s%s%s (%s)", row->help, row->expected ? ": " : "",
                                              row->expected ? row->expected : "", row->variable),
                                  row->expected ? "VALUE" : NULL};
    }
    return flags;
}

bool settings_apply(bool follow, GError **error)
{
    g_setenv(option_table[OPTION_FOLLOW].variable, follow ? "1" : "0", false);
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_row *row = &option_table[i];
        const char *flag = setting_switches[i] ? "1" : setting_values[i];
        const char *value = flag ? flag : g_getenv(row->variable);

        if (!row->parse(&options, value && *value ? value : row->fallback))
            return FAIL(error, "%s%s%s%s is not %s", flag ? "--" : "", flag ? row->flag : row->variable,
                        flag ? " " : "=", value, row->expected ? row->expected : "0 or 1");
        if (flag)
            g_setenv(row->variable, flag, true);
    }
    /* We print a fuller summary ourselves. */
    g_setenv(option_table[OPTION_QUIET].variable, "1", true);
    return true;
}

const char *settings_given_flag(void)
{
    for (int i = 0; i < OPTION_COUNT; i++)
        if (setting_switches[i] || setting_values[i])
            return option_table[i].flag;
    return NULL;
}
