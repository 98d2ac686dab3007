"""Debian's Chromium, headless, with no way to any address but loopback."""

from selenium import webdriver


def start_chromium() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in (
        "headless",
        "no-sandbox",
        "disable-gpu",
        "force-prefers-reduced-motion",  # With no GPU, a spinner would keep a core busy.
        "window-size=1440,1000",
        "disable-background-networking",
        "no-proxy-server",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver"))
