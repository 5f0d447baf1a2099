"""Sphinx's settings for the manual."""

project = "hdgram"
extensions = ["myst_parser"]
myst_enable_extensions = ["attrs_inline"]
myst_heading_anchors = 3
smartquotes = False

html_theme = "furo"
html_title = "hdgram manual"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = html_show_copyright = html_show_sphinx = html_use_index = False
html_show_search_summary = False  # a page that is opened as a file cannot fetch others
html_theme_options = {
    "announcement": '<a href="../index.html">Home</a> <a href="../index.html#gallery">Gallery</a>',
    "light_css_variables": {"color-brand-primary": "#00619a", "color-brand-content": "#00619a"},
}
