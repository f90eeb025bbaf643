project = "Scavenging"
extensions = ["myst_parser", "sphinx_regscope"]
html_theme = "furo"
