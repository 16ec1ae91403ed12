#include "encode/naming.h"

#include "base/text.h"

static const char *const runtime_modules[] = {
    "libc.so*",     "ld-linux*",    "libstdc++.so*", "libc++.so*",   "libc++abi.so*",
    "libgcc_s.so*", "libjemalloc*", "libmimalloc*",  "libtcmalloc*", "libpthread.so*",
    NULL,
};

/* Whole names and known families only: a pattern such as "ends in malloc" would hide
 * functions of the program's own. */
// clang-format off
static const char *const wrapper_functions[] = {
    "_start",
    /* operator new, and the standard library's templates, which are compiled into the program */
    "_Znw*", "_Zna*", "_ZSt*", "_ZNSt*", "_ZNKSt*", "_ZNSa*", "_ZNSs*", "_ZN9__gnu_cxx*",
    /* Rust */
    "__rust_alloc*", "__rust_realloc", "__rdl_*", "_ZN5alloc*",
    /* gnulib, libiberty and their like */
    "xmalloc", "xcalloc", "xrealloc", "xzalloc", "xnmalloc", "xreallocarray", "xnrealloc", "x2realloc",
    "x2nrealloc", "xpalloc", "ximalloc", "xstrdup", "xstrndup", "xmemdup", "xmallocz", "xasprintf", "zmalloc",
    "zcalloc", "zrealloc", "emalloc", "ecalloc", "erealloc", "sh_xmalloc", "sh_xrealloc",
    /* GLib */
    "g_malloc*", "g_realloc*", "g_try_malloc*", "g_try_realloc*", "g_slice_alloc*", "g_strdup*", "g_strndup",
    "g_memdup*",
    /* FFmpeg */
    "av_malloc*", "av_calloc", "av_realloc*", "av_fast_malloc*", "av_fast_realloc", "av_strdup", "av_memdup",
    "av_buffer_alloc*", "av_buffer_realloc", "av_buffer_create", "av_buffer_pool_get",
    /* Python */
    "PyMem_*", "_PyMem_*", "PyObject_Malloc", "PyObject_Calloc", "PyObject_Realloc", "_PyObject_Malloc",
    "_PyObject_Calloc", "_PyObject_Realloc", "_PyObject_New*", "_PyObject_GC_*", "PyType_GenericAlloc",
    "_PyType_AllocNoTrack", "PyDataMem_*",
    /* Perl, Ruby, SQLite, OpenSSL, zlib, OpenCV, LLVM, PyTorch */
    "Perl_safesys*", "ruby_xmalloc*", "ruby_xcalloc", "ruby_xrealloc*", "sqlite3_malloc*", "sqlite3_realloc*",
    "sqlite3Malloc*", "sqlite3Realloc", "sqlite3DbMalloc*", "sqlite3DbRealloc*", "sqlite3MemMalloc",
    "sqlite3MemRealloc", "CRYPTO_malloc", "CRYPTO_zalloc", "CRYPTO_realloc", "_ZN2cv10fastMalloc*",
    "_ZN4llvm15allocate_buffer*", "_ZN3c109alloc_cpu*",
    NULL,
};
// clang-format on

static bool is_in_standard_library(const char *file)
{
    for (const char *at = file; (at = strstr(at, "/python3.")); at++) {
        const char *version_end = at + strlen("/python3.") + strspn(at + strlen("/python3."), "0123456789t");

        if (*version_end == '/' && ((at - file >= 4 && text_starts_with(at - 4, "/lib")) ||
                                    (at - file >= 6 && text_starts_with(at - 6, "/lib64"))))
            return true;
    }
    return false;
}

bool naming_is_users(const char *file, bool caller_is_users)
{
    if (text_starts_with(file, "<frozen ") || strstr(file, "/site-packages/") ||
        strstr(file, "/dist-packages/") || is_in_standard_library(file))
        return false;
    return *file != '<' || caller_is_users;
}

NOINLINE bool naming_is_plumbing(const char *module, const char *function)
{
    return text_in_list(text_file_name(module), runtime_modules) ||
           (*function && text_in_list(function, wrapper_functions));
}

bool op_picker_offer(struct op_picker *picker, uintptr_t frame, uintptr_t module, bool named, bool plumbing)
{
    if (plumbing) {
        if (!picker->frame)
            picker->frame = frame;
        return false;
    }
    if (!picker->past_plumbing) {
        *picker = (struct op_picker){frame, module, true};
        return named;
    }
    /* A named caller in another module would put all of a stripped program on one op. */
    if (!named || module != picker->module)
        return false;
    picker->frame = frame;
    return true;
}
