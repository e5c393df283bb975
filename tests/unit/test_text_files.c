// Text files as people save them: each gives the numbers that were meant, or says why not.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/formats.h"
#include "formats/numeral.h"
#include "unit.h"

// The buffer is kept as text: "float[2][2] 1 2 3 4".
typedef struct Shown {
    const Type *type;
    Text text;
} Shown;

static bool start(void *context, const Type *type, const Shape *shape, Error *error) {
    Shown *shown = context;
    (void)error;
    shown->type = type;
    text_puts(&shown->text, type->name);
    shape_put(&shown->text, shape);
    return true;
}

static bool put(void *context, uint64_t first, uint64_t count, const void *bytes, Error *error) {
    Shown *shown = context;
    (void)first, (void)error;
    for (uint64_t i = 0; i < count; i++) {
        text_putc(&shown->text, ' ');
        scalar_put(&shown->text,
                   scalar_load(shown->type->scalar, (const char *)bytes + i * shown->type->size));
    }
    return true;
}

// With a `type`, the buffer exists and has two elements. A failure reads "LINE:COLUMN: message".
static void check_bytes(const char *extension, const char *type, const char *bytes, size_t size,
                        const char *wanted) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/curepl-test-XXXXXX%s", extension);
    int fd = mkstemps(path, (int)strlen(extension));
    assert_int_equal(write(fd, bytes, size), size);
    close(fd);
    Shown shown = {0};
    Transfer transfer = {path, .name = "a"};
    ArraySink sink = {type ? type_builtin(type) : NULL, {1, {2}}, start, put, .context = &shown};
    Error error = {0};
    if (!formats_load(&transfer, &sink, &error)) {
        text_truncate(&shown.text, 0);
        if (error.line) text_printf(&shown.text, "%u:%u: ", error.line, error.column);
        text_puts(&shown.text, error.message + (error.line ? 0 : strlen(path) + strlen("\"\" ")));
    }
    unlink(path);
    assert_string_equal(text_string(&shown.text), wanted);
    error_clear(&error);
    transfer_free(&transfer);
    text_free(&shown.text);
}

#define CHECK(extension, text, wanted) check_bytes(extension, NULL, text, sizeof(text) - 1, wanted)
#define CSV(text, wanted) CHECK(".csv", text, wanted)
#define INTO(type, text, wanted) check_bytes(".csv", type, text, sizeof(text) - 1, wanted)

static const char square[] = "float[2][2] 1.5 2 -3 4";

TEST(layouts) {
    CSV("1.5,2\n-3,4", square);
    CSV("1.5 , 2\r\n\r\n-3,4\r\n\x1a", square);
    CSV("1.5,2\r-3,4\r", square);
    CSV("\"1.5\",\"2\",\"\"\n\"-3\",\" 4 \",\"\"\n", square);
    CSV(",,,,\n,,1.5,2,\n,,-3,4,\n,,,,\n", square);
    CSV("a,b\n1,2\n,\n5,6\n", "3:1: this field is empty");
    CSV("a,b\n,\n5,6\n", "2:1: this field is empty");
    CSV("1\n\"\"\n2\n", "2:1: this field is empty");
    CHECK(".tsv", "1\t2\n\t\n\n5\t6\n", "2:1: this field is empty");
    CSV("1.5|2\n-3|4\n", square);
    CHECK(".tsv", "1.5\t2\t\n-3\t4\t\n", square);
    CHECK(".txt", "   1.5000000e+00   2.0000000e+00\n  -3.0000000D+00 \t 4.\n", square);
    CHECK(".txt", "1.5,2\n-3,4\n", square);
    CHECK(".txt", "\t1.5\t\t2\n-3\t4\n", square);
    CSV("1\n2\n3\n", "float[3] 1 2 3");
    CSV("1,2,3\n", "float[3] 1 2 3");
    CSV("7", "float[1] 7");
}

TEST(headings_and_comments) {
    CSV("x,y\n1.5,2\n-3,4\n", square);
    CSV("Results of 2024\nExported,2024-05-01\n\n\"x, in m\",y\n1.5,2\n-3,4\n", square);
    CSV("# one\n% two\n1.5,2 # three\n// four\n-3,4\n", square);
    CSV(",x,y\n0,1.5,2\n1,-3,4\n", square);
    CSV(",0,1\n0,1.5,2\n1,-3,4\n", square);
    CSV("\"\",\"V1\",\"V2\"\n\"1\",1.5,2\n\"2\",-3,4\n", square);
    CSV(",0,1\n,2,3\n", "float[2][2] 0 1 2 3");
}

TEST(encodings) {
    CSV("\xef\xbb\xbf"
        "1.5,2\n\xe2\x88\x92"
        "3,\xc2\xa0"
        "4\n",
        square);
    CSV("gr\xf6\xdf"
        "e,y\n1.5,2\n-3,4\n",
        square);
    CSV("\xff\xfe"
        "1\0\t\0"
        "2\0\r\0\n\0",
        "float[2] 1 2");
    CSV("\xfe\xff\0"
        "1\0,\0"
        "2",
        "float[2] 1 2");
    CSV("1\0,\0"
        "2\0",
        "float[2] 1 2");
    CSV("1,2\n3,\0\n", "is not text: it has a zero byte");
    CSV("1,2\n33,\0\n", "is not text: it has a zero byte");
}

TEST(decimal_marks) {
    CSV("x;y\n1,5;2\n-3;4\n", square);
    CSV("\"1,5\",2\n-3,4\n", square);
    CHECK(".tsv", "1,5\t2\n-3\t4\n", square);
    CHECK(".txt", "1,5 2\n-3 4\n", square);
    CSV("1.5;2\n-3;4\n", square);
    CSV("1,250;2,500\n", "float[2] 1.25 2.5");
    CSV("1.250;2.500\n", "float[2] 1.25 2.5");
    CSV("1.250;2,5\n", "float[2] 1250 2.5");
    CSV("1 250,5;1\xc2\xa0"
        "000\n",
        "float[2] 1250.5 1000");
    CSV("\"1,250\",2.5\n", "float[2] 1250 2.5");
    CSV("sep=;\n1,5\n2\n", "float[2] 1.5 2");
    CSV("1.250;2\n", "1:1: in `1.250`, the point could mark decimals or thousands");
    CSV("2,\"1,250\"\n", "1:4: in `1,250`, the comma could mark decimals or thousands");
    CSV("1,5;2.5\n", "1:5: this has a decimal point, but an earlier number has a decimal comma");
    CSV("x\n1,5\n2,25\n", "2:1: this could be two numbers, or one with a decimal comma");
    CSV("1,5\n2,05\n", "1:1: this could be two numbers, or one with a decimal comma");
}

TEST(slips_are_never_skipped) {
    CSV("1,2\n3\n", "2:1: this row has 1 number, but line 1 has 2");
    CSV("1,2\n3,4,5\n", "2:1: this row has 3 numbers, but line 1 has 2");
    CSV("1,2x\n3,4\n", "1:3: `2x` is not a number");
    CSV("1O\n2\n", "1:1: `1O` is not a number");
    CSV("1,,3\n4,5,6\n", "1:3: this field is empty");
    CSV(",2,3\n4,5,6\n", "2:1: line 1 has no value in this column");
    CSV("x,y,z\n1,2,\n3,4,\n", "2:5: this field is empty");
    CSV("x\nNA\n2\n", "2:1: `NA` is not a number");
    CSV("x\nabout 1.5\n2\n", "2:1: `about 1.5` is not a number");
    CSV("1,2\n#N/A,4\n", "2:1: `#N/A` is not a number");
    CSV("1,2\n1.#INF,4\n", "2:1: `1.#INF` is not a number");
    CSV("1,2\nTotal,2\n", "2:1: `Total` is not a number");
    CSV("name,x\nalpha,1\nbeta,2\n", "2:1: `alpha` is not a number");
    CSV("1,2\n5%,4\n", "2:1: `5%` is not a number");
    CSV("x,y\n", "holds no numbers");
    CSV("", "is empty");
}

TEST(a_new_buffer_keeps_every_whole_number) {
    CSV("16777216,NaN,-Inf,TRUE,-0", "float[5] 16777216 nan -inf 1 -0");
    CSV("16777217,-1", "int[2] 16777217 -1");
    CSV("1.677721700000000000e+07,0", "int[2] 16777217 0");
    CSV("2147483649,-9223372036854775808", "long[2] 2147483649 -9223372036854775808");
    CSV("18446744073709551615,1", "unsigned long[2] 18446744073709551615 1");
    CSV("16777217,0.1", "double[2] 16777217 0.1");
    CSV("6.022e23,1.2345679e+15", "float[2] 6.022e+23 1.234568e+15");
    CSV("1e300,1e-300", "double[2] 1e+300 1e-300");
    CSV("9007199254740993,0.5", "1:1: this has more digits than `double` can keep");
    CSV("1e400", "1:1: this is outside the range of `double`");
}

TEST(a_new_buffer_keeps_every_digit) {
    CSV("0.1,3.1415927,1.000000014901161194e-01,1e-45\n", "float[4] 0.1 3.1415927 0.1 1e-45");
    CSV("0.1,3.1415926\n", "double[2] 0.1 3.1415926");
    CSV("1700000000.25,1.5\n", "double[2] 1700000000.25 1.5");
    CSV("1.5,2\n3,0.9999999999999999\n", "double[2][2] 1.5 2 3 0.9999999999999999");
    CSV("16777217,1\n2,0.5\n", "double[2][2] 16777217 1 2 0.5");
    CSV("1.5,1.234e-44\n", "double[2] 1.5 1.234e-44");
}

TEST(an_existing_buffer_takes_only_what_fits) {
    INTO("int", "2.0,-1e3", "int[2] 2 -1000");
    INTO("half", "0.5,2048", "__half[2] 0.5 2048");
    INTO("bool", "true,0", "bool[2] true false");
    INTO("int", "1,2.5", "1:3: this is not a whole number, so `int` cannot hold it");
    INTO("int", "1,nan", "1:3: this is not a whole number, so `int` cannot hold it");
    INTO("uint8_t", "255,256", "1:5: this is outside the range of `unsigned char`");
    INTO("unsigned", "-1,0", "1:1: this is outside the range of `unsigned int`");
    INTO("bool", "1,2", "1:3: this is outside the range of `bool`");
    INTO("half", "1,1e5", "1:3: this is outside the range of `__half`");
    INTO("float", "1,16777217", "1:3: this has more digits than `float` can keep");
    INTO("float", "1,2,3", "holds 3 numbers, but `a` holds 2 numbers");
}

TEST(a_late_value_can_change_the_type) {
    CSV("1,2\n-3,4.0\n5,16777217\n", "int[3][2] 1 2 -3 4 5 16777217");
    CSV("1,2.000000001\n3,16777217\n", "double[2][2] 1 2.000000001 3 16777217");
    CSV("-1\n18446744073709549568\n", "double[2] -1 1.844674407370955e+19");
}

TEST(a_line_may_span_blocks) {
    Text text = {0};
    text_repeat(&text, " ", (64 << 10) - 4);
    text_puts(&text, "1,2\r\n3,");
    text_repeat(&text, " ", 300 << 10);
    text_puts(&text, "x");
    check_bytes(".csv", NULL, text.chars, text.length, "2:307203: `x` is not a number");
    text_free(&text);
}

static void check_rounding(const char *digits) {
    Numeral numeral;
    assert_true(numeral_parse(digits, digits + strlen(digits), (Notation){.mark = '.'}, &numeral));
    Numeral quick = numeral;
    const char *end = numeral_scan(digits, '.', &quick);
    assert_true(!end ||
                (!*end && quick.digits == numeral.digits && quick.exponent == numeral.exponent));
    if (numeral_double(&numeral) != strtod(digits, NULL) ||
        numeral_float(&numeral) != strtof(digits, NULL))
        fail_msg("%s", digits);
}

// Halfway between two floats is where a shortcut would go wrong.
TEST(rounding_agrees_with_the_c_library) {
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 100000; i++) {
        double value = ldexp(erand48(seed) - 0.5, (int)(nrand48(seed) % 160) - 80);
        long double between =
            i % 2 ? ((long double)value + nextafter(value, 1e300)) / 2
                  : ((long double)(float)value + nextafterf((float)value, 1e38f)) / 2;
        char digits[64];
        snprintf(digits, sizeof digits, "%.*Le", (int)(nrand48(seed) % 28), between);
        check_rounding(digits);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts),
        cmocka_unit_test(headings_and_comments),
        cmocka_unit_test(encodings),
        cmocka_unit_test(decimal_marks),
        cmocka_unit_test(slips_are_never_skipped),
        cmocka_unit_test(a_new_buffer_keeps_every_whole_number),
        cmocka_unit_test(a_new_buffer_keeps_every_digit),
        cmocka_unit_test(an_existing_buffer_takes_only_what_fits),
        cmocka_unit_test(a_late_value_can_change_the_type),
        cmocka_unit_test(a_line_may_span_blocks),
        cmocka_unit_test(rounding_agrees_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
