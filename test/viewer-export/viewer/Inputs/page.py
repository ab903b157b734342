"""See ../page.test."""

import page_explore
import page_late
import page_modes
from viewing import Browser

with Browser() as browser:
    for check in [*page_late.CHECKS, *page_explore.CHECKS, *page_modes.CHECKS]:
        print(check.__name__, flush=True)
        check(browser)
