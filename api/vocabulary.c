/* api/vocabulary.c: what messages call options and commands for callers of cutline.h. */
#include "base/vocabulary.h"

#include "api/options.h"

#include <stdio.h>

static const char *const *_Atomic binding_names;

static cut_term_name name_in_c(const char *term) {
    static const char *const others[] = {"-o",
                                         "output=",
                                         "cutline discover",
                                         "`cutline discover`",
                                         "cutline export",
                                         "cutline_export()",
                                         "cutline ingest",
                                         "cutline_ingest()",
                                         "cutline plan",
                                         "cutline_plan()",
                                         "cutline rejects",
                                         "cutline_rejects()",
                                         "cutline status",
                                         "cutline_session_status()",
                                         NULL};
    cut_option_set of_commands = CUT_ONLY(LISTEN) | CUT_ONLY(TLS_CERT) | CUT_ONLY(TLS_KEY) |
                                 CUT_ONLY(ACCESS_LOG) | CUT_ONLY(ADVERTISE) | CUT_DRIFT_OPTIONS |
                                 (CUT_DISCOVER_OPTIONS & ~CUT_ONLY(OUTPUT));
    cut_term_name name = cut_vocabulary_look_up(others, term);
    for (int option = 0; strncmp(term, "--", 2) == 0 && option < CUT_OPTIONS; option++) {
        if ((of_commands >> option & 1) || strcmp(term + 2, cut_option_names[option]) != 0)
            continue;
        (void)snprintf(name.text, sizeof name.text, cut_option_takes_value(option) ? "%s=" : "`%s`",
                       term + 2);
    }
    return name;
}

static cut_term_name name_in_library(const char *term) {
    const char *const *names = binding_names;
    return names ? cut_vocabulary_look_up(names, term) : name_in_c(term);
}

/* The library has no call that must come first, so this runs as it is loaded. */
__attribute__((constructor)) static void speak_as_library(void) {
    cut_vocabulary_set_for_process(name_in_library);
}

void cutline_name_options(const char *const *names) { binding_names = names; }
