#include "encode/tf_names.h"

#include "base/text.h"

/* The length of the character at `text`, or 0 if it is not UTF-8. */
static size_t utf8_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = (size_t)__builtin_clz(~((unsigned)*text << 24));
    uint32_t code = *text & (0x7fU >> length);

    if (length == 0)
        return 1;
    if (length == 1 || length > 4)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code >= least[length] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800 ? length : 0;
}

static bool is_special(const char *name, const char *at)
{
    if (*at == ':' || *at == '%' || (unsigned char)*at < ' ' ||
        (*at == 'M' && text_starts_with(at, "MEMCPY")))
        return true;
    if (at == name && (strcmp(name, "_SOURCE") == 0 || strcmp(name, "RecvTensor") == 0))
        return true;
    return (at == name || at[-1] == '/') && text_starts_with(at, "gpu") && at[3] >= '0' && at[3] <= '9';
}

size_t tf_escape_name(const char *name, char *out)
{
    static const char digits[] = "0123456789ABCDEF";
    size_t written = 0;

    for (const char *at = name; *at;) {
        size_t length = is_special(name, at) ? 0 : utf8_length((const unsigned char *)at);

        if (!length) {
            out[written++] = '%';
            out[written++] = digits[(unsigned char)*at >> 4];
            out[written++] = digits[*at++ & 15];
        }
        while (length--)
            out[written++] = *at++;
    }
    out[written] = '\0';
    return written;
}
