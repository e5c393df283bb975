// PTX text as data, for both devices.
//
// A module owns everything that it points to, its text included, and never changes once parsed. The
// parser checks grammar alone. An opcode, modifier, name or directive that it does not know is
// kept, for a device to refuse when a kernel that reaches it is launched.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/shape.h"
#include "ptx/words.h"

typedef struct PtxFunction PtxFunction;
typedef struct PtxVariable PtxVariable;

// Bytes of the module's text.
typedef struct PtxRange {
    uint32_t offset, length;
} PtxRange;

// What a .loc says.
typedef struct PtxLocation {
    const char *file;                     // from .file; NULL if there is none
    uint32_t line, column;                // line 0: the compiler could not tell
    const struct PtxLocation *inlined_at; // the call that this code was inlined into, or NULL
} PtxLocation;

// Bytes of an initial value that hold an address: `generic(table)+4`, or `0xFF00(table)`.
typedef struct PtxRelocation {
    uint64_t offset;
    uint8_t size, shift;         // `size` bytes of (address + addend) >> shift
    bool generic;                // not the address within the variable's own space
    const PtxVariable *variable; // one of these two, or neither if the name is unknown
    const PtxFunction *function;
    int64_t addend;
} PtxRelocation;

struct PtxVariable {
    const char *name;
    uint32_t index;              // in the module's `variables`
    const PtxFunction *function; // whose parameter or local declaration it is; else NULL
    PtxSpace space;
    PtxType type; // of an element; PTX_NO_TYPE for a texture, sampler or surface reference
    uint64_t size;
    uint32_t alignment;
    bool is_extern;         // in PTX_SHARED, with size 0: dynamic shared memory
    bool is_register;       // a function's parameter or result in .reg, and not in .param
    uint32_t offset;        // a .param's: parameters come first, then results, then a call's own
    const uint8_t *initial; // the first `initial_size` bytes; the rest are zero
    uint64_t initial_size;
    const PtxRelocation *relocations;
    size_t relocation_count;
    PtxRange range; // the declaration, with its semicolon if it has one
};

// A variable of the source that a -G build keeps in its function's local memory.
typedef struct PtxLocal {
    // Not one of the module's. Its `offset` is in the depot, and its name is "DEPOT+OFFSET".
    PtxVariable variable;
    const PtxVariable *depot;
    const char *name; // in the source
    Shape shape;
    uint64_t element_size;
} PtxLocal;

// Registers are numbered in each function as they are first used, so unused ones are not listed.
// Nested scopes may give two of them the same name.
typedef struct PtxRegister {
    const char *name; // "%r5"
    PtxType type;
    const char *source_name; // in a -G build, of a variable whose value it holds; or NULL
    bool is_unsigned;        // that variable is an unsigned integer of 32 bits or more
} PtxRegister;

typedef enum PtxOperandKind {
    PTX_OPERAND_NONE,     // the guard of an unguarded instruction
    PTX_OPERAND_REGISTER, // `index` in the function's registers
    PTX_OPERAND_INTEGER,  // `value`
    PTX_OPERAND_FLOAT,    // `value` holds the bits of a float: 0f3F800000
    PTX_OPERAND_DOUBLE,   // `value` holds the bits of a double: 0d3FF0000000000000 or 1.0
    PTX_OPERAND_SPECIAL,  // `index` is a PtxSpecial
    PTX_OPERAND_VARIABLE, // the address of `variable`, plus `value`
    PTX_OPERAND_FUNCTION, // `function`
    PTX_OPERAND_LABEL,    // `index` of the next instruction, which may be `instruction_count`
    PTX_OPERAND_SINK,     // _
    PTX_OPERAND_ADDRESS,  // [items[0] + value]; a texture's has further items
    PTX_OPERAND_VECTOR,   // {items}
    PTX_OPERAND_PAIR,     // items[0]|items[1]
    PTX_OPERAND_LIST,     // a call's (items), or the labels of a .branchtargets
    PTX_OPERAND_NAME,     // `name`, which is none of the above: a .callprototype, or %clusterid.x
} PtxOperandKind;

typedef struct PtxOperand {
    PtxOperandKind kind;
    bool negated; // !%p1, or -%r1 in a video instruction
    uint32_t index;
    uint32_t count; // of `items`
    int64_t value;
    union {
        const PtxVariable *variable;
        const PtxFunction *function;
        const struct PtxOperand *items;
        const char *name;
        const char *selector; // what follows a register's dot, "b0" in %r1.b0; else NULL
    };
    PtxRange range;
} PtxOperand;

enum { PTX_MAX_TYPES = 4 };

typedef struct PtxInstruction {
    PtxOpcode opcode;
    const char *name; // in full: "ld.global.nc.v4.f32"
    // The words after the opcode are sorted into these, each kind in the order written.
    PtxType types[PTX_MAX_TYPES]; // PTX_NO_TYPE after the last
    PtxSpace space;               // the first one named; .shared::cta is PTX_SHARED
    uint8_t vector;               // 1, or the N of .vN
    const char *const *modifiers; // all the others, with no dot: "nc", "rn", "L2::128B"
    size_t modifier_count;

    PtxOperand guard; // @%p1 or @!%p1
    const PtxOperand *operands;
    size_t operand_count;

    const PtxFunction *function;
    const PtxLocation *location; // of the last .loc before it in its function, or NULL
    PtxRange range;              // from its guard to its semicolon; labels stand before it
} PtxInstruction;

struct PtxFunction {
    const char *name;
    uint32_t index; // in the module's `functions`
    bool is_kernel;
    bool is_defined;             // if not, it is external, as vprintf is
    const PtxFunction *alias_of; // what an .alias makes it another name for, or NULL

    const PtxVariable *const *params, *const *results;
    size_t param_count, result_count;
    uint32_t param_bytes;

    Dim3 max_threads, required_threads; // .maxntid and .reqntid; zero if not given
    bool has_clusters;                  // .explicitcluster or .reqnctapercluster
    uint64_t shared_bytes;              // a kernel's static shared memory, its callees' included
    const char *unknown_directive;      // the first in it that the parser had to skip, or NULL

    const PtxRegister *registers;
    size_t register_count;
    const PtxLocal *locals;
    size_t local_count;
    const PtxInstruction *instructions;
    size_t instruction_count;

    PtxRange range;         // the whole definition; for an external function, its declaration
    PtxRange param_range;   // the parameters with their parentheses; empty, after the name, if none
    PtxRange body_range;    // with its braces
    PtxRange forward_range; // a declaration that came before the definition; else empty
};

typedef struct PtxModule {
    const char *text; // NUL-terminated
    size_t length;
    unsigned version;      // 90 for .version 9.0
    unsigned architecture; // 90 for .target sm_90
    bool is_debug;
    bool reads_grid_workspace; // see grid_sync.h
    uint32_t header_end;       // the offset just after .version, .target and .address_size

    const PtxFunction *const *functions; // one for each name, however often it is declared
    size_t function_count;
    const PtxVariable *const *variables; // of every scope and space, parameters too
    size_t variable_count;
    Arena arena;
} PtxModule;

enum { PTX_MAX_TEXT = 256 << 20, PTX_MAX_NESTING = 256 };

// Copies `text`. NULL if it is not PTX; the error then gives the line of the PTX in its message.
PtxModule *ptx_parse(const char *text, size_t length, Error *error);
void ptx_free(PtxModule *module); // NULL is fine

const PtxFunction *ptx_find_function(const PtxModule *module, const char *name);
const PtxVariable *ptx_find_variable(const PtxModule *module, const char *name); // module scope
const PtxLocal *ptx_find_local(const PtxModule *module, const char *symbol);
const PtxLocal *ptx_local_at(const PtxFunction *function, uint64_t offset); // in its depot

// The value of a pointer to a function. It follows from the name alone, so it means the same in
// every module and on both devices. Its top four bits are PTX_FUNCTION_TAG.
uint64_t ptx_function_pointer(const PtxFunction *function);
enum { PTX_FUNCTION_TAG = 5 };

// Writes a variable's initial value over `bytes`, which are zero. `addresses` are those of the
// module's variables, by index.
void ptx_put_initial_value(uint8_t *bytes, const PtxVariable *variable, const uint64_t *addresses);

// Data of the compiler's own that no kernel writes, such as a string or a vtable.
bool ptx_is_literal(const PtxVariable *variable);
// Whether it is the device's own malloc or free.
bool ptx_is_allocator(const PtxFunction *function);

// Whether it is one of the calls of curepl's device runtime.
bool ptx_is_device_runtime(const PtxFunction *function);

bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier);
// A barrier of the block or of the cluster. That of a warp is not one.
bool ptx_is_barrier(const PtxInstruction *instruction);
// The operand that an instruction writes, which is its first; or NULL. It reads all the others.
const PtxOperand *ptx_result(const PtxInstruction *instruction);
const PtxOperand *ptx_address(const PtxInstruction *instruction); // its first [address], or NULL
// What a call calls: a function, or a register. NULL if the instruction is no call.
const PtxOperand *ptx_callee(const PtxInstruction *call);
// The function whose address it puts into a register, or NULL.
const PtxFunction *ptx_function_moved(const PtxInstruction *instruction);
// An integer, float or double operand as the bits of a value of `type`.
uint64_t ptx_constant_bits(const PtxOperand *constant, PtxType type);

// What a kernel can reach, through calls, addresses taken and initial values: a flag for each of
// the module's functions and variables, by index. An indirect call reaches every function whose
// address is taken anywhere. Only the second goes on into the kernels whose addresses it meets.
typedef struct PtxReach {
    bool *functions, *variables;
} PtxReach;

PtxReach ptx_reach(const PtxModule *module, const PtxFunction *kernel);
PtxReach ptx_reach_with_children(const PtxModule *module, const PtxFunction *kernel);
void ptx_reach_free(PtxReach *reach);
