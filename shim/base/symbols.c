#include "base/symbols.h"

#include "base/sys.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

static struct byte_span part_of(struct byte_span whole, uint64_t offset, uint64_t size, unsigned alignment)
{
    if (offset > whole.size || size > whole.size - offset || offset % alignment)
        return (struct byte_span){whole.bytes, 0};
    return (struct byte_span){whole.bytes + offset, size};
}

struct byte_span symbols_find_build_id(struct byte_span notes)
{
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size;) {
        const Elf64_Nhdr *note = (const void *)(notes.bytes + at);
        struct byte_span owner = part_of(notes, at + sizeof *note, note->n_namesz, 1);
        uint64_t content = at + sizeof *note + round_up(note->n_namesz, 4);

        if (note->n_type == NT_GNU_BUILD_ID && owner.size == sizeof "GNU" &&
            !memcmp(owner.bytes, "GNU", owner.size))
            return part_of(notes, content, note->n_descsz, 1);
        at = content + round_up(note->n_descsz, 4);
    }
    return (struct byte_span){notes.bytes, 0};
}

static void visit_table(struct byte_span table, struct byte_span names, symbol_visitor *visit, void *context)
{
    const Elf64_Sym *symbols = (const void *)table.bytes;

    if (!names.size || names.bytes[names.size - 1] != '\0')
        return;
    for (size_t i = 0; i < table.size / sizeof *symbols; i++)
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_value &&
            symbols[i].st_name < names.size)
            visit(symbols[i].st_value, (const char *)names.bytes + symbols[i].st_name, context);
}

static void visit_file(struct byte_span file, struct byte_span wanted_id, symbol_visitor *visit,
                       void *context)
{
    const Elf64_Ehdr *header = (const void *)file.bytes;

    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64)
        return;

    struct byte_span list = part_of(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), 8);
    const Elf64_Shdr *sections = (const void *)list.bytes;
    size_t count = list.size / sizeof *sections;
    const Elf64_Shdr *table = NULL;
    struct byte_span id = {file.bytes, 0};

    for (const Elf64_Shdr *section = sections; section < sections + count; section++) {
        if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && !table))
            table = section;
        if (section->sh_type == SHT_NOTE && !id.size)
            id = symbols_find_build_id(part_of(file, section->sh_offset, section->sh_size, 4));
    }
    if (!table || table->sh_link >= count || id.size < wanted_id.size ||
        memcmp(id.bytes, wanted_id.bytes, wanted_id.size) != 0)
        return;

    const Elf64_Shdr *names = &sections[table->sh_link];
    visit_table(part_of(file, table->sh_offset, table->sh_size, 8),
                part_of(file, names->sh_offset, names->sh_size, 1), visit, context);
}

void symbols_each_function(const char *path, struct byte_span build_id, symbol_visitor *visit, void *context)
{
    struct stat status;

    /* Opening a device or a pipe can block, or have effects. */
    if (SYS(newfstatat, AT_FDCWD, path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size < (off_t)sizeof(Elf64_Ehdr))
        return;

    int fd = sys_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return;

    size_t size = (size_t)status.st_size;
    void *bytes = sys_map_file(fd, 0, size, PROT_READ, MAP_PRIVATE);
    sys_close(fd);
    if (bytes)
        visit_file((struct byte_span){bytes, size}, build_id, visit, context);
    sys_unmap(bytes, size);
}
