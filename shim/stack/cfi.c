#include "stack/cfi.h"

#include <string.h>

/* Constants of the DWARF call frame format and of the ABI. */
#ifdef __x86_64__
enum { REGISTER_BP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16 };
#else
enum { REGISTER_BP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31 };
#endif
enum { OP_DEREF = 0x06, OP_BP_PLUS = 0x70 + REGISTER_BP };
enum { TABLE_OF_32_BIT_OFFSETS = 0x3b, RELATIVE_TO_ITSELF = 0x10 };

enum instruction {
    NOP,
    SET_LOC,
    ADVANCE_1,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    IN_REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SIGNED,
    DEF_CFA_SIGNED,
    DEF_CFA_OFFSET_SIGNED,
    TOGGLE_SIGNING = 0x2d,
    ARGS_SIZE = 0x2e,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

enum saved_how { SAVED_NOWHERE, SAVED_AT_CFA, SAVED_AT_BP, SAVED_UNDEFINED, SAVED_OTHERWISE };
enum { CFA_STORED_AT_BP = 100, CFA_OTHERWISE, REMEMBERED_LIMIT = 8 };

struct saved {
    enum saved_how how;
    int32_t offset;
};

struct row {
    uint32_t cfa_base; /* a register, or CFA_* */
    int32_t cfa_offset;
    struct saved bp, return_address;
};

struct machine {
    const uint8_t *at, *end;
    uint64_t code_unit;
    int64_t data_unit;
    uint8_t pointer_encoding;
    bool has_augmentation, is_signal_frame;
    uintptr_t address;
    struct row row, initial, remembered[REMEMBERED_LIMIT];
    unsigned remembered_count;
};

static uint64_t read_fixed(struct machine *m, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, m->at, size);
    m->at += size;
    return value;
}

static uint64_t read_leb(struct machine *m, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;

    do {
        byte = *m->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 63);
    return is_signed && byte & 0x40 ? value | ~0ULL << shift : value;
}

static uint64_t read_unsigned(struct machine *m)
{
    return read_leb(m, false);
}

static int64_t read_signed(struct machine *m)
{
    return (int64_t)read_leb(m, true);
}

static uintptr_t read_pointer(struct machine *m, uint8_t encoding)
{
    uintptr_t base = (encoding & 0x70) == RELATIVE_TO_ITSELF ? (uintptr_t)m->at : 0;
    bool is_signed = encoding & 8;

    switch (encoding & 7) {
    case 1:
        return base + read_leb(m, is_signed);
    case 2:
        return base + (is_signed ? (uintptr_t)(int16_t)read_fixed(m, 2) : read_fixed(m, 2));
    case 3:
        return base + (is_signed ? (uintptr_t)(int32_t)read_fixed(m, 4) : read_fixed(m, 4));
    default:
        return base + read_fixed(m, 8);
    }
}

static void save(struct machine *m, uint64_t number, enum saved_how how, int64_t offset)
{
    if (number == REGISTER_BP)
        m->row.bp = (struct saved){how, (int32_t)offset};
    else if (number == REGISTER_RETURN)
        m->row.return_address = (struct saved){how, (int32_t)offset};
    else if (number == REGISTER_SP)
        m->row.cfa_base = CFA_OTHERWISE;
}

static void restore(struct machine *m, uint64_t number)
{
    struct saved initial = number == REGISTER_BP ? m->initial.bp : m->initial.return_address;
    save(m, number, initial.how, initial.offset);
}

/* Skips an expression. True if it is "bp + offset", followed by a load if `loaded`: the two
 * forms that compilers emit for a function that realigns its stack. */
static bool read_bp_expression(struct machine *m, bool loaded, int32_t *offset)
{
    uint64_t size = read_unsigned(m);
    const uint8_t *end = m->at + size;
    bool matches = size >= 2 && *m->at++ == OP_BP_PLUS;

    if (matches) {
        *offset = (int32_t)read_signed(m);
        matches = loaded ? m->at + 1 == end && *m->at == OP_DEREF : m->at == end;
    }
    m->at = end;
    return matches;
}

static bool run_cfa_instruction(struct machine *m, uint8_t instruction)
{
    if (instruction == DEF_CFA || instruction == DEF_CFA_SIGNED || instruction == DEF_CFA_REGISTER)
        m->row.cfa_base = (uint32_t)read_unsigned(m);

    if (instruction == DEF_CFA || instruction == DEF_CFA_OFFSET)
        m->row.cfa_offset = (int32_t)read_unsigned(m);
    else if (instruction == DEF_CFA_SIGNED || instruction == DEF_CFA_OFFSET_SIGNED)
        m->row.cfa_offset = (int32_t)(read_signed(m) * m->data_unit);
    else if (instruction == DEF_CFA_EXPRESSION)
        m->row.cfa_base = read_bp_expression(m, true, &m->row.cfa_offset) ? CFA_STORED_AT_BP : CFA_OTHERWISE;
    else
        return instruction == DEF_CFA_REGISTER;
    return true;
}

static void run_register_instruction(struct machine *m, uint8_t instruction, uint64_t number)
{
    int32_t offset = 0;

    if (instruction == OFFSET_EXTENDED || instruction == OFFSET_EXTENDED_SIGNED) {
        save(m, number, SAVED_AT_CFA,
             (int64_t)read_leb(m, instruction == OFFSET_EXTENDED_SIGNED) * m->data_unit);
    } else if (instruction == RESTORE_EXTENDED) {
        restore(m, number);
    } else if (instruction == IN_REGISTER) {
        save(m, number, SAVED_OTHERWISE, (int64_t)read_unsigned(m));
    } else if (instruction == EXPRESSION) {
        enum saved_how how = read_bp_expression(m, false, &offset) ? SAVED_AT_BP : SAVED_OTHERWISE;
        save(m, number, how, offset);
    } else {
        save(m, number, instruction == UNDEFINED ? SAVED_UNDEFINED : SAVED_NOWHERE, 0);
    }
}

/* False for an instruction that only libunwind knows. */
static bool run_instruction(struct machine *m, uint8_t instruction)
{
    switch (instruction) {
    case NOP:
    case TOGGLE_SIGNING:
        return true;
    case ARGS_SIZE:
        read_unsigned(m);
        return true;
    case ADVANCE_1 ... ADVANCE_4:
        m->address += read_fixed(m, (size_t)1 << (instruction - ADVANCE_1)) * m->code_unit;
        return true;
    case ADVANCE ... OFFSET - 1:
        m->address += (instruction - ADVANCE) * m->code_unit;
        return true;
    case OFFSET ... 0xff:
        run_register_instruction(m, instruction < RESTORE ? OFFSET_EXTENDED : RESTORE_EXTENDED,
                                 instruction & 0x3f);
        return true;
    case OFFSET_EXTENDED ... IN_REGISTER:
    case EXPRESSION:
    case OFFSET_EXTENDED_SIGNED:
        run_register_instruction(m, instruction, read_unsigned(m));
        return true;
    case REMEMBER_STATE:
        if (m->remembered_count == REMEMBERED_LIMIT)
            return false;
        m->remembered[m->remembered_count++] = m->row;
        return true;
    case RESTORE_STATE:
        if (!m->remembered_count)
            return false;
        m->row = m->remembered[--m->remembered_count];
        return true;
    default:
        return run_cfa_instruction(m, instruction);
    }
}

static bool run_until(struct machine *m, uintptr_t return_address)
{
    while (m->at < m->end && m->address < return_address)
        if (!run_instruction(m, *m->at++))
            return false;
    return true;
}

static void open_entry(struct machine *m, const uint8_t *entry)
{
    m->at = entry;
    uint64_t length = read_fixed(m, 4);
    m->end = m->at + length;
}

static void read_augmentation(struct machine *m, const char *letters)
{
    uint64_t size = read_unsigned(m);
    const uint8_t *end = m->at + size;

    for (; *letters; letters++) {
        if (*letters == 'R')
            m->pointer_encoding = *m->at++;
        else if (*letters == 'P')
            read_pointer(m, *m->at++);
        else if (*letters == 'L')
            m->at++;
        else if (*letters == 'S')
            m->is_signal_frame = true;
    }
    m->at = end;
}

/* Reads the entry that a group of functions shares, and runs its instructions. */
static bool run_common_entry(struct machine *m, const uint8_t *entry)
{
    open_entry(m, entry);

    const char *letters = (const char *)m->at + 5;
    m->at = (const uint8_t *)letters + strlen(letters) + 1;
    m->code_unit = read_unsigned(m);
    m->data_unit = read_signed(m);
    read_unsigned(m);
    m->has_augmentation = *letters == 'z';
    if (m->has_augmentation)
        read_augmentation(m, letters + 1);

    bool understood = run_until(m, UINTPTR_MAX);
    m->initial = m->row;
    return understood && !m->is_signal_frame;
}

/* The entry of the last function that starts before `return_address`. */
static const uint8_t *search_table(struct machine *m, const uint8_t *header, uintptr_t return_address)
{
    m->at = header + 4;
    read_pointer(m, header[1]);

    size_t high = read_pointer(m, header[2]);
    size_t low = 0;
    const int32_t(*table)[2] = (const void *)m->at;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if ((uintptr_t)(header + table[middle][0]) < return_address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? header + table[low - 1][1] : NULL;
}

static bool fits_in_words(int64_t bytes, int64_t most)
{
    return bytes > 0 && bytes % 8 == 0 && bytes / 8 <= most;
}

#ifdef __x86_64__
static struct frame_rule simplify(const struct row *row)
{
    struct frame_rule complex = {.kind = RULE_COMPLEX};

    if (row->return_address.how == SAVED_UNDEFINED)
        return (struct frame_rule){.kind = RULE_OUTERMOST};
    if (row->return_address.how != SAVED_AT_CFA || row->return_address.offset != -8)
        return complex;
    if (row->cfa_base == CFA_STORED_AT_BP && row->bp.how == SAVED_AT_BP && row->bp.offset == 0 &&
        fits_in_words(-row->cfa_offset, UINT16_MAX))
        return (struct frame_rule){(uint16_t)(-row->cfa_offset / 8), 0, RULE_REALIGNED};

    bool bp_is_saved = row->bp.how == SAVED_AT_CFA && fits_in_words(-row->bp.offset, UINT8_MAX) &&
                       (row->cfa_base == REGISTER_BP || -row->bp.offset <= row->cfa_offset);
    if ((row->cfa_base != REGISTER_SP && row->cfa_base != REGISTER_BP) ||
        !fits_in_words(row->cfa_offset, UINT16_MAX) || !(bp_is_saved || row->bp.how == SAVED_NOWHERE))
        return complex;
    return (struct frame_rule){(uint16_t)(row->cfa_offset / 8), (uint8_t)(-row->bp.offset / 8),
                               row->cfa_base == REGISTER_SP ? RULE_SP : RULE_BP};
}
#else
static struct frame_rule simplify(const struct row *row)
{
    enum { MOST_WORDS = (1 << 13) - 1, MOST_BP_WORDS = 7 };
    int32_t depth = -row->return_address.offset;
    int32_t bp_depth = -row->bp.offset - depth + 8;
    bool bp_is_saved = row->bp.how == SAVED_AT_CFA && fits_in_words(bp_depth, MOST_BP_WORDS) &&
                       -row->bp.offset <= row->cfa_offset;

    if (row->return_address.how == SAVED_UNDEFINED)
        return (struct frame_rule){.kind = RULE_OUTERMOST};
    if (row->return_address.how != SAVED_AT_CFA || !fits_in_words(depth, MOST_WORDS) ||
        depth > row->cfa_offset || (row->cfa_base != REGISTER_SP && row->cfa_base != REGISTER_BP) ||
        !fits_in_words(row->cfa_offset, MOST_WORDS) || !(bp_is_saved || row->bp.how == SAVED_NOWHERE))
        return (struct frame_rule){.kind = RULE_COMPLEX};
    return (struct frame_rule){(uint32_t)row->cfa_offset / 8, (uint32_t)depth / 8 - 1,
                               bp_is_saved ? (uint32_t)bp_depth / 8 : 0,
                               row->cfa_base == REGISTER_SP ? RULE_SP : RULE_BP};
}
#endif

/* A generated function may make thousands of calls, one after the other. Its entry is not run anew for each.
 */
static struct {
    const uint8_t *entry;
    uintptr_t return_address;
    struct machine machine;
} long_run;

void cfi_forget(void)
{
    long_run.entry = NULL;
}

static bool run_entry(struct machine *m, const uint8_t *entry, uintptr_t return_address)
{
    enum { LONG_RUN_BYTES = 256 };

    if (long_run.entry == entry && long_run.return_address <= return_address)
        *m = long_run.machine;
    if (!run_until(m, return_address))
        return false;
    if (m->at - entry > LONG_RUN_BYTES)
        long_run = (__typeof__(long_run)){entry, return_address, *m};
    return true;
}

struct cfi_answer cfi_find(const uint8_t *eh_frame_header, uintptr_t return_address)
{
    struct cfi_answer none = {.rule.kind = RULE_GUESS};
    struct machine m = {0};
    int32_t to_common_entry;

    if (!eh_frame_header)
        return none;
    if (eh_frame_header[3] != TABLE_OF_32_BIT_OFFSETS)
        return (struct cfi_answer){.rule.kind = RULE_COMPLEX};

    const uint8_t *entry = search_table(&m, eh_frame_header, return_address);
    if (!entry)
        return none;
    memcpy(&to_common_entry, entry + 4, sizeof to_common_entry);
    bool understood = run_common_entry(&m, entry + 4 - to_common_entry);

    open_entry(&m, entry);
    m.at += sizeof to_common_entry;
    uintptr_t start = m.address = read_pointer(&m, m.pointer_encoding);
    if (return_address > start + read_pointer(&m, m.pointer_encoding & 0x0f))
        return none;
    if (m.has_augmentation)
        read_augmentation(&m, "");
    if (!understood || !run_entry(&m, entry, return_address))
        return (struct cfi_answer){{.kind = RULE_COMPLEX}, start};
    return (struct cfi_answer){simplify(&m.row), start};
}
