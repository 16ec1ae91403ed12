#include "cmd/obstacle.h"

#include "base/text.h"
#include "cmd/command.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool names_sanitizer(Elf *elf, const GElf_Shdr *header, size_t name_offset)
{
    static const char *const names[] = {"__asan_init", "__tsan_init",   "__msan_init",
                                        "__lsan_init", "__hwasan_init", "libasan.so*",
                                        "libtsan.so*", "liblsan.so*",   NULL};
    const char *name = elf_strptr(elf, header->sh_link, name_offset);

    return name && text_in_list(name, names);
}

/* clang links the runtime in and exports its symbols; gcc needs it as a library. */
static bool section_has_sanitizer(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Sym symbol;
    GElf_Dyn entry;

    for (int i = 0; header->sh_type == SHT_DYNSYM && gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
        if (names_sanitizer(elf, header, symbol.st_name))
            return true;
    for (int i = 0; header->sh_type == SHT_DYNAMIC && gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++)
        if (entry.d_tag == DT_NEEDED && names_sanitizer(elf, header, entry.d_un.d_val))
            return true;
    return false;
}

static bool has_sanitizer(Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
        if (section_has_sanitizer(elf, section, &header))
            return true;
    return false;
}

static const char *obstacle_in_elf(Elf *elf, const char *path)
{
    GElf_Phdr segment;
    bool is_dynamic = text_starts_with(text_file_name(path), "ld-");

    if (elf_kind(elf) != ELF_K_ELF)
        return NULL;
    if (gelf_getclass(elf) != ELFCLASS64)
        return "is a 32-bit program, and memprof is for 64-bit ones; build it as 64-bit";
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        is_dynamic |= segment.p_type == PT_INTERP;
    if (!is_dynamic)
        return "is statically linked, so nothing can be preloaded into it; link it dynamically";
    return has_sanitizer(elf) ? "is built with a sanitizer, which replaces malloc and must be loaded first; "
                                "build it without -fsanitize"
                              : NULL;
}

const char *obstacle_to_watching(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    struct stat status;

    if (!path || stat(path, &status) != 0)
        return NULL;
    if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_gid != getgid()))
        return text_printf(
            "%s is setuid or setgid, so the dynamic linker ignores LD_PRELOAD; run a copy without those bits",
            program);
    if (status.st_mode & S_ISUID)
        warn("%s is setuid: it can be profiled now, but not by a user other than its owner", program);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *obstacle = elf ? obstacle_in_elf(elf, path) : NULL;
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return obstacle ? text_printf("%s %s", program, obstacle) : NULL;
}

/* What a script's first line names, or NULL. */
static const char *interpreter_of(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    FILE *file = path ? fopen(path, "re") : NULL;
    char name[256];
    bool is_script = file && fscanf(file, "#! %255s", name) == 1;

    if (file)
        fclose(file);
    return is_script ? text_intern(name) : NULL;
}

const char *obstacle_to_checking(const char *program)
{
    enum { KERNELS_DEPTH_LIMIT = 5 };
    const char *obstacle = NULL;

    for (int depth = 0; program && !obstacle && depth <= KERNELS_DEPTH_LIMIT; depth++) {
        obstacle = obstacle_to_watching(program);
        program = interpreter_of(program);
    }
    return obstacle;
}
