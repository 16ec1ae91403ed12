#include "names/python/layout.h"

#include "base/sys.h"
#include "names/python/api.h"

#include <stdlib.h>
#include <string.h>

struct python_layout python_layout CACHE_ALIGNED;

// clang-format off
static const struct python_layout layouts[] = {
    /*              thread, loop    frame                     code                           str */
    {10, false, 16, 24,  8, -1,     24, 32, 96,  0, 352, 360, 104, 112, 40, 120,   0,   0,   48, 72},
    {11, false, 16, 56, 16,  8,     48, 32, 56, 68,  72, 120, 112, 120, 72, 136, 184,   0,   48, 72},
    {12, false, 16, 56,  8,  0,      8,  0, 56, 70,  72, 120, 112, 120, 68, 136, 192,  92,   40, 56},
    {13, false, 16, 72,  0, -1,      8,  0, 56, 70,  72, 136, 112, 120, 68, 136, 200,  92,   40, 56},
    {14, false, 16, 72,  0, -1,      8,  0, 56, 74,  80, 152, 112, 120, 68, 136, 208,  92,   40, 56},
    {14, true,  32, 72,  0, -1,      8,  0, 56, 78,  80, 168, 128, 136, 84, 152, 232, 108,   56, 72},
};
// clang-format on

struct member {
    const char *name;
    int type;
    size_t offset;
    int flags;
    const char *documentation;
};

static bool has_member_at(const void *type, const char *name, size_t offset)
{
    for (const struct member *member = (const void *)*python_type_field(type, TYPE_MEMBERS);
         member && member->name; member++)
        if (strcmp(member->name, name) == 0)
            return member->offset == offset;
    return false;
}

static size_t basic_size(const void *type)
{
    return *python_type_field(type, TYPE_BASIC_SIZE);
}

/* Nothing else is read of a type before its name has shown that the header is as we think. */
static bool agrees_with_types(const struct python_layout *layout)
{
    const void *code = python.PyCode_Type;
    uintptr_t name = *python_type_field(code, TYPE_NAME);

    if (!sys_readable(name) || memcmp((const char *)name, "code", sizeof "code") != 0)
        return false;
    return has_member_at(code, "co_filename", layout->code_file) &&
           has_member_at(code, "co_name", layout->code_name) &&
           has_member_at(code, "co_firstlineno", layout->code_first_line) &&
           has_member_at(code, "co_linetable", layout->code_lines) &&
           (!layout->code_bytecode || basic_size(code) == layout->code_bytecode) &&
           basic_size(python.PyFrame_Type) == layout->frame_object_size &&
           basic_size(python.PyUnicode_Type) == layout->other_text + sizeof(void *);
}

bool python_choose_layout(void)
{
    const char *version = python.Py_GetVersion();
    long minor = strncmp(version, "3.", 2) == 0 ? strtol(version + 2, NULL, 10) : 0;

    for (const struct python_layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        if (layout->minor == minor && layout->free_threaded == (strstr(version, "free-threading") != NULL)) {
            python_layout = *layout;
            return agrees_with_types(layout);
        }
    }
    return false;
}
