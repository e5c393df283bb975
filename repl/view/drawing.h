// A drawing: captions above, marks in the middle, and a legend and captions below. The same one
// becomes lines of text, or a picture with real type.
//
// Marks are placed by character row and column. A terminal rounds those, and a picture does not.
#pragma once

#include "base/arena.h"
#include "formats/picture.h"
#include "view/line.h"

// The pixels of a character in a picture.
enum { DRAWING_COLUMN_PIXELS = 10, DRAWING_ROW_PIXELS = 26 };
// The columns of a picture whose type can be read from the back of a hall when it fills a slide.
enum { DRAWING_SLIDE_COLUMNS = 116 };

typedef enum MarkKind {
    MARK_TEXT,
    MARK_CELL,  // `text` set flush right; it owns the column before it too
    MARK_PATCH, // a filled rectangle, with `text` in its middle
    MARK_DISC,  // `height` rows across, around `text`
    MARK_LINE,  // to `end`
    MARK_ARROW, // to `end`. On a terminal it runs down, across at `turn_row`, and down again.
    MARK_FRAME, // with `text` in its top edge
    MARK_RULE,  // across a frame, with `text` in it
    MARK_BRACE, // down the right of some rows
    MARK_GAP_ACROSS,
    MARK_GAP_DOWN,
    MARK_OUTLINE, // round a patch's place; only in pictures
    MARK_RASTER,  // only in pictures
} MarkKind;

// Which character of a text lies at its column. The last kind sets it as a cell of its width would.
typedef enum MarkAlign { ALIGN_FIRST, ALIGN_MIDDLE, ALIGN_LAST, ALIGN_AS_CELL } MarkAlign;

typedef struct DrawingPlace {
    double row, column;
} DrawingPlace;

typedef struct DrawingMark {
    MarkKind kind;
    double row, column, width, height;
    Style style;
    const char *text; // printable; an empty cell or patch shows its style alone
    MarkAlign align;
    bool is_prose; // in a picture, text is not in the fixed-width font but between `backticks`
    float scale;   // of the text in a picture; 0 stands for 1

    DrawingPlace end;
    double turn_row;
    bool is_dashed;
    bool is_curved; // an arrow that leaves and arrives heading down

    bool is_hatched;           // a patch
    bool is_singled_out;       // a cell in brackets
    bool starts_group;         // a cell with a tick before it
    float heat;                // of a cell in a heat style, before rounding to it
    const PictureImage *image; // MARK_RASTER
    unsigned stage;            // set by drawing_add
} DrawingMark;

typedef enum CaptionKind {
    CAPTION_TITLE,      // prose, whose `backticks` a terminal leaves out
    CAPTION_CODE_TITLE, // in the fixed-width font
    CAPTION_PROSE,
    CAPTION_CODE,
    CAPTION_KEY, // a sample mark and its meaning. Keys run on along a line.
    CAPTION_SPACE,
} CaptionKind;

typedef struct Caption {
    CaptionKind kind;
    Style style;
    const char *text; // printable
    size_t hang;      // the columns by which further lines are indented
    DrawingMark sample;
    bool is_above;
} Caption;

// Start with the first two members. Later marks cover earlier ones.
typedef struct Drawing {
    size_t room;     // the columns that it should keep to
    bool is_picture; // it will be one, so marks may be finer than a character
    unsigned stage;  // of the marks to come. A report plays a figure stage by stage.
    Arena arena;
    VEC(DrawingMark) marks;
    VEC(Caption) captions;
    size_t rows, columns; // that the marks take
} Drawing;

// What draws itself, to fit whichever Drawing it is given.
typedef struct Figure {
    void (*draw)(const void *subject, Drawing *drawing);
    const void *subject;
} Figure;

void drawing_add(Drawing *drawing, DrawingMark mark);
void drawing_text(Drawing *drawing, double row, double column, Style style, const char *text);

void drawing_paragraph(Drawing *drawing, Style style, const char *text); // wrapped, under all else

// Printable text that lives as long as the drawing. The second is cut to `columns`, with dots.
NEVER_NULL const char *drawing_format(Drawing *drawing, const char *format, ...) PRINTF_LIKE(2, 3);
NEVER_NULL const char *drawing_cut(Drawing *drawing, const char *text, size_t columns);

// These go above the marks if there is none yet, and else below. They copy any text, and wrap it.
void drawing_caption(Drawing *drawing, CaptionKind kind, Style style, const char *text);
void drawing_hanging_caption(Drawing *drawing, Style style, const char *code, size_t hang);
void drawing_key(Drawing *drawing, DrawingMark sample, const char *meaning);
void drawing_space(Drawing *drawing);

void drawing_free(Drawing *drawing);
