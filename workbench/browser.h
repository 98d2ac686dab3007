/* workbench/browser.h: opens a link in the user's browser. */
#ifndef CUT_WORKBENCH_BROWSER_H
#define CUT_WORKBENCH_BROWSER_H

/* It does nothing where there is no desktop, and never waits. Every user can read a program's
 * arguments, so the browser is given a page in private_folder that leads on to the link. */
void cut_open_browser(const char *link, const char *private_folder);

#endif
