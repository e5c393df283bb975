// The CUDA program that a session stands for, while it is being put together: its names, and the
// lines of the statement that is being printed.
//
// Code is text. Unless it is said to be kept, it lasts until the end of the statement.
#pragma once

#include "base/table.h"
#include "eval/names.h"
#include "lang/tree.h"

// A line may start with one of these.
enum {
    LINE_CHECKED = 1, // a call of CUDA's, for CUDA_CHECK
    LINE_BOOKMARK,    // the number of a place where lines may be put later
    LINE_OPEN_SCOPE,  // braces that only keep a few temporary names to themselves
    LINE_CLOSE_SCOPE,
};

// The code of an expression or a statement, which holds as long as no name changes its meaning.
typedef struct CachedCode {
    const char *code;
    uint64_t revision;
} CachedCode;

// A statement of the program. One inside a loop is the same site in every pass.
typedef struct StatementSite {
    size_t number;                  // among those inside its outermost statement
    struct StatementSite *first[2]; // of its body, and of its `else`
    const char *quotes[2];          // of the same, for where they never ran; or NULL
    struct StatementSite *next;
    uint64_t runs;
    size_t bookmarks[2]; // before and after it; 0 until it has one
    struct SiteItem *items;
    CachedCode cached[2];        // its own or its condition's, and its step's
    const char *lines, *closing; // of its latest run
    const char *text;            // where it was read from, once it has succeeded in a loop
    bool is_in_loop;
} StatementSite;

// Just before or after one run of a statement.
typedef struct SiteMoment {
    StatementSite *site;
    uint64_t run;
    bool is_after;
} SiteMoment;

// A file that a `load` read, to be converted to raw bytes beside the program.
typedef struct DataFile {
    const char *path;
    const char *name, *member; // as in a Transfer
    const char *constant;      // which holds the new file's name
    const Type *type;
    uint64_t count;
    const char *stamp; // to tell whether it has changed since
} DataFile;

typedef struct Listing {
    Session *session;
    Arena arena, scratch; // for what is kept, and for one statement
    size_t size;          // of what is kept
    Error refusal;        // the first reason why there can be no program

    // The parts of the file, in its order.
    Text includes, definitions;
    Text prologue, body, epilogue; // of main()
    VEC(Text) bookmarks;
    VEC(DataFile) data;
    bool has_halves;         // in a kernel of curepl's own
    const char *by_speed[2]; // a statement that needs fast math off, and one that needs it on
    bool is_debug;
    bool has_children; // some kernel calls the device runtime

    // The statement that is being printed.
    const Stmt *stmt;
    StatementSite *site;
    Text lines;
    Text closing_lines; // that go after it
    Text early_lines;   // that go before the outermost statement
    bool is_nested;     // inside a loop, an `if` or a block
    bool is_specific;   // its code has a value that may be another in the next pass
    bool calls_cuda;

    Table kept, taken, scoped, temporaries, file_scope;

    // For symbols.c.
    Table symbols, origins, written, exposed;
    VEC(struct HiddenSymbol) hidden;
    bool is_in_block, outlasts_braces;
    uint64_t bindings; // it grows when a name gets another symbol

    // For definitions.c and types.c.
    Table versions, meanings, macros, types;
    uint64_t revision;

    SiteMoment step_start; // that `undo` goes back to
    uint64_t step;         // its number
} Listing;

enum { LISTING_LIMIT = 64 << 20 };

void listing_close(Listing *listing);
// "the session cannot be a program: `STATEMENT` WHY"
void listing_refuse(Listing *listing, const char *why);

#define CODE(listing, ...) arena_printf(&(listing)->scratch, __VA_ARGS__)
NEVER_NULL const char *listing_take(Listing *listing, Text *text); // frees `text`
// Kept until the listing closes. Equal strings give the same pointer.
NEVER_NULL const char *listing_keep(Listing *listing, const char *code);
NEVER_NULL const char *listing_quote(Listing *listing, Span span); // cut to fit a comment

void listing_line(Listing *listing, const char *format, ...) PRINTF_LIKE(2, 3);
void listing_call(Listing *listing, const char *format, ...) PRINTF_LIKE(2, 3);
void listing_open_scope(Listing *listing);
void listing_close_scope(Listing *listing);
NEVER_NULL const char *listing_take_lines(Listing *listing); // kept

void listing_put_bookmark(Listing *listing, bool is_after);
NEVER_NULL Text *listing_bookmark(Listing *listing, StatementSite *site, bool is_after);

// Where the site keeps whatever `key` stands for. It is NULL at first.
NEVER_NULL void **listing_site_item(Listing *listing, StatementSite *site, const char *key);

// Each of these names is `wanted`, or else that with a number, and is kept.
const char *listing_new_name(Listing *listing, const char *wanted);  // which nothing else has
const char *listing_site_name(Listing *listing, const char *wanted); // the same in every pass
const char *listing_temporary(Listing *listing, const char *wanted); // the same in any statement
// For a name of the user's that lasts until a closing brace, and hides no other.
const char *listing_scoped_name(Listing *listing, const char *wanted);
// A device function may overload one of CUDA's own.
const char *listing_function_name(Listing *listing, const char *wanted);

// The program is built in one way, so it notes each statement whose floats depend on that.
void listing_note_options(Listing *listing, bool has_floats);
