#include "report/template.h"

#include "compile/embedded.h"
#include "formats/svg.h"

static const Source *find(const char *name, size_t length) {
    Text path = {0};
    text_printf(&path, "repl/report/%.*s", (int)length, name);
    const Source *file = embedded_find(path.chars);
    text_free(&path);
    return file;
}

void template_fill(Text *page, const char *name, const char *title, const char *body) {
    const char *rest = find(name, strlen(name))->text;
    for (const char *open; (open = strstr(rest, "@@"));) {
        const char *part = open + 2;
        const char *close = strstr(part, "@@");
        text_append(page, rest, open - rest);
        if (text_starts_with(part, "title@@"))
            svg_put_escaped(page, title);
        else if (text_starts_with(part, "body@@"))
            text_puts(page, body);
        else
            text_puts(page, find(part, close - part)->text);
        rest = close + 2;
    }
    text_puts(page, rest);
}
