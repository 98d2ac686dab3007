/* The files that are part of the program: the workbench, as web/ bundles it, and openapi.json. */
#include "service/http/routes.h"

/* Makes a file a string in the program. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(cut_workbench_html, CUTLINE_BUNDLE "/index.html");
EMBED(cut_workbench_css, CUTLINE_BUNDLE "/workbench.css");
EMBED(cut_workbench_js, CUTLINE_BUNDLE "/workbench.js");
EMBED(cut_workbench_licenses, CUTLINE_BUNDLE "/licenses.txt");
EMBED(cut_openapi_json, CUTLINE_ASSETS "/openapi.json");

static const struct {
    const char *path, *content_type, *text;
} pages[] = {
    {"/", "text/html; charset=utf-8", cut_workbench_html},
    {"/workbench.css", "text/css; charset=utf-8", cut_workbench_css},
    {"/workbench.js", "text/javascript; charset=utf-8", cut_workbench_js},
    {"/licenses.txt", "text/plain; charset=utf-8", cut_workbench_licenses},
    {"/openapi.json", "application/json", cut_openapi_json},
};

void cut_answer_page(cut_exchange *exchange) {
    for (size_t i = 0; i < CUT_COUNT_OF(pages); i++) {
        if (strcmp(pages[i].path, exchange->path) != 0) continue;
        exchange->content_type = pages[i].content_type;
        exchange->constant_body = pages[i].text;
    }
}
