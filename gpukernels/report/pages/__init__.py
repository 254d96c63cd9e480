"""The HTML pages: the overview, a page per device, and portability."""
