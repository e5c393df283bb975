// Source files as they are found in the wild, the disk cache, and where NVRTC is looked for.
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compile/cache.h"
#include "compile/compiler.h"
#include "compile/toolkit.h"
#include "unit.h"

static char folder[] = "/tmp/curepl-test-XXXXXX";
static Compiler *compiler;
static Error error;

static void write_bytes(const char *path, const char *bytes, size_t length) {
    char *folders = mem_strdup(path);
    for (char *slash = folders; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folders, 0700);
    }
    free(folders);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fwrite(bytes, 1, length, file);
    fclose(file);
}

static void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

static bool load(const char *path) {
    Definitions defined;
    error_clear(&error);
    return compiler_define_file(compiler, path, NULL, &defined, &error);
}

// Each file has the kernel `k` on its second line.
static void assert_reads(const char *bytes, size_t length) {
    write_bytes("k.cu", bytes, length);
    if (!load("k.cu")) fail_msg("%s", error.message);
    Definitions found = compiler_lookup(compiler, "k");
    assert_int_equal(found.count, 1);
    assert_int_equal(found.items->line, 2);
    assert_string_equal(found.items->text, "__global__ void k() {}");
}

TEST(encodings_read_alike) {
    static const char *const files[] = {
        "\xef\xbb\xbf#define A \r\n__global__ void k() {}\r\n",
        "// old Mac\r__global__ void k() {}\r",
        "// GBK \xd6\xd0\xb1\x5c\n__global__ void k() {}\n",
        "// Latin-1 caf\xe9\n__global__\xa0void k() {}\n",
        "// Latin-1\n__global__\xa0void k() {}\n",
        "// a web page\n__global__\xc2\xa0void k\xef\xbc\x88\xef\xbc\x89 {}\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) assert_reads(files[i], strlen(files[i]));

    const char *plain = "//\r\n__global__ void k() {}\r\n";
    for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
        char wide[128] = {0};
        wide[is_big_endian] = '\xff';
        wide[!is_big_endian] = '\xfe';
        for (size_t i = 0; plain[i]; i++) wide[2 + 2 * i + is_big_endian] = plain[i];
        assert_reads(wide, 2 + 2 * strlen(plain));
        assert_reads(wide + 2, 2 * strlen(plain));
    }
}

TEST(a_changed_header_is_read_again) {
    write_text("main.cu", "#include \"inc/size.h\"\n__device__ char bytes[SIZE];");
    write_text("inc/size.h", "#define SIZE 3");
    assert_true(load("main.cu"));
    assert_int_equal(compiler_variable(compiler, "bytes", &error)->type->size, 3);
    write_text("inc/size.h", "#define SIZE 5");
    assert_true(load("main.cu"));
    assert_int_equal(compiler_variable(compiler, "bytes", &error)->type->size, 5);
}

static void assert_refused(const char *text, const char *message) {
    write_text("bad.cu", text);
    assert_false(load("bad.cu"));
    assert_string_equal(error.message, message);
}

TEST(broken_files_are_refused) {
    assert_refused("#include \"bad.cu\"", "headers nest over 200 deep, or number over 4096");
    assert_refused("#define A(x) x x x x\n#define B(x) A(A(A(A(x))))\nB(B(B(B(;))))",
                   "macros grow past the limit of 2097152 tokens or 256 levels");
    assert_refused("int main() {\n__global__ void k() {}", "this `{` is never closed");
    assert_refused("#if 1\n", "this `#if` has no `#endif`");
    assert_refused("#ifndef TILE\n#error give TILE\n#endif", "#error give TILE");
}

TEST(the_cache_gives_the_right_answer_or_none) {
    Text key = {0}, answer = {0}, found = {0};
    text_puts(&key, "question");
    text_puts(&answer, "answer");
    setenv("XDG_CACHE_HOME", folder, 1);
    assert_false(cache_read(&key, &found));
    cache_write(&key, &answer);
    assert_true(cache_read(&key, &found));
    assert_string_equal(found.chars, "answer");

    glob_t entries;
    struct stat status;
    assert_int_equal(glob("curepl/*", 0, NULL, &entries), 0);
    assert_int_equal(stat(entries.gl_pathv[0], &status), 0);
    assert_int_equal(truncate(entries.gl_pathv[0], status.st_size - 1), 0);
    assert_false(cache_read(&key, &found));
    globfree(&entries);
    text_free(&key);
    text_free(&answer);
    text_free(&found);
}

TEST(cuda_12_wheels_are_one_toolkit) {
    write_text("[x]/cuda_nvrtc/lib/libnvrtc.so.12", "");
    write_text("[x]/cuda_nvrtc/lib/libnvrtc-builtins.so.12.4", "");
    write_text("[x]/cuda_runtime/include/cuda_fp16.h", "");
    write_text("[x]/cuda_cccl/include/cub/cub.cuh", "");
    setenv("CUDA_HOME", "[x]", 1);
    Toolkit toolkit;
    assert_true(toolkit_find(&toolkit, TOOLKIT_ANY, &error));
    assert_int_equal(toolkit.version, 12040);
    assert_int_equal(toolkit.includes.count, 2);
    toolkit_free(&toolkit);
}

static int architecture(void *context) {
    (void)context;
    return 90;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodings_read_alike),
        cmocka_unit_test(a_changed_header_is_read_again),
        cmocka_unit_test(broken_files_are_refused),
        cmocka_unit_test(the_cache_gives_the_right_answer_or_none),
        cmocka_unit_test(cuda_12_wheels_are_one_toolkit),
    };
    if (!mkdtemp(folder) || chdir(folder) != 0) return 1;
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    compiler = compiler_open((CompilerHooks){.architecture = architecture});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    compiler_close(compiler);
    error_clear(&error);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures;
}
