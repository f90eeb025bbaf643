"""A `regscope` block: a <reg-scope> element in HTML, and plain text in every other format."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.config import Config
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.util.osutil import relative_uri
from sphinx.writers.html5 import HTML5Translator

__version__ = "0.1.0"

ATTRIBUTES = (
    *("triple", "cpu", "features", "machine", "pass", "walk", "scavenger", "exclude-scavenged"),
    *("reserve-super-regs", "carry-fallback", "emergency-slots", "reserve", "run-line", "assume"),
    *("function", "select", "after", "assembly", "step", "src", "lesson", "practice", "link"),
    *("recording", "panels", "readonly", "theme"),
)
# Those that are the command line's options too.
FLAGS = ATTRIBUTES[: ATTRIBUTES.index("select")]
# The attributes whose files are copied into the site, each with its extension.
PUBLISHED = {"lesson": "yaml", "machine": "json", "after": "mir", "recording": "json"}
OPTION = re.compile(r":([\w-]+):(.*)")
URL = re.compile(r"(https?:)?//")
INTERACTIVE_BUILDERS = ("html", "dirhtml", "singlehtml")


class Embed(nodes.General, nodes.Element):
    """Has the element's attributes in `options`, the texts of files in `files`, and plain text."""


class RegscopeDirective(SphinxDirective):
    # With an `option_spec`, MyST would take the `---` that starts MIR for a block of options.
    has_content = True

    def run(self) -> list[nodes.Node]:
        options: dict[str, str] = {}
        lines = list(self.content)
        while lines and (option := OPTION.fullmatch(lines[0])):
            name, value = option.groups()
            if name not in ATTRIBUTES:
                raise self.error(f"`{name}` is not an option; these are: {', '.join(ATTRIBUTES)}")
            options[name] = value.strip()
            del lines[0]
        text = "\n".join(lines).lstrip("\n")
        if "src" in options and not URL.match(options["src"]):
            text = self.read(options.pop("src"))
        sources = [name for name in PUBLISHED if self.is_source(options.get(name, ""))]
        files = {name: self.read(options.pop(name)) for name in sources}

        plain: nodes.Element
        if text:
            plain = nodes.literal_block(text, text, language="none")
        elif "lesson" in files or options.keys() & {"src", "lesson", "practice", "link"}:
            plain = nodes.paragraph(text="This regscope view needs a browser with JavaScript.")
        else:
            raise self.error(
                "a regscope block needs MIR, or one of `src`, `lesson`, `practice` and `link`"
            )
        if text and (recording := self.record(text, options, files)):
            files["recording"] = recording
        embed = Embed("", plain, options=options, files=files)
        self.set_source_info(embed)
        return [embed]

    def record(self, text: str, options: dict[str, str], files: dict[str, str]) -> str:
        """The block's trace, if the command line is installed. It lets a reader skip the engine."""
        program = shutil.which(self.config.regscope_command)
        if not program or options.keys() & {"src", "lesson", "link", "machine", "after"}:
            return ""
        command = [program, "record", "-"]
        for name in options.keys() & FLAGS:
            separator = {"reserve": "[ ,]+", "assume": " *; *"}.get(name, "\n")
            command += [f"--{name}={value}" for value in re.split(separator, options[name])]
        with tempfile.TemporaryDirectory() as folder:
            for name in files.keys() & {"machine", "after"}:
                Path(folder, name).write_text(files[name], encoding="utf-8")
                command.append(f"--{name}={Path(folder, name)}")
            done = subprocess.run(
                command, input=text, capture_output=True, encoding="utf-8", check=False
            )
        return "" if done.returncode else done.stdout

    def is_source(self, path: str) -> bool:
        """A lesson's name has no dot or slash, and a path that is no source may be in the built site."""
        is_path = bool(re.search("[./]", path)) and not URL.match(path)
        return is_path and Path(self.env.relfn2path(path)[1]).is_file()

    def read(self, name: str) -> str:
        """Finds a file as `literalinclude` does."""
        path = self.env.relfn2path(name)[1]
        self.env.note_dependency(path)
        try:
            return Path(path).read_text(encoding=self.config.source_encoding)
        except (OSError, UnicodeError) as error:
            raise self.error(f"`{name}` cannot be read: {error}") from error


def keep_plain_text(app: Sphinx, tree: nodes.document, _page: str) -> None:
    if app.builder.name not in INTERACTIVE_BUILDERS:
        for embed in list(tree.findall(Embed)):
            embed.replace_self(embed.children)


def publish(builder: StandaloneHTMLBuilder, text: str, extension: str) -> str:
    """Writes a file into the site, and gives the URL that finds it from this page."""
    path = f"_static/regscope-files/{hashlib.sha256(text.encode()).hexdigest()[:16]}.{extension}"
    Path(builder.outdir, path).parent.mkdir(parents=True, exist_ok=True)
    Path(builder.outdir, path).write_text(text, encoding="utf-8")
    return relative_uri(builder.get_target_uri(builder.current_docname), path)


def open_element(translator: HTML5Translator, embed: Embed) -> None:
    attributes = embed["options"] | {
        name: publish(translator.builder, text, PUBLISHED[name])
        for name, text in embed["files"].items()
    }
    options = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    # The div carries the block's labels.
    translator.body.append(translator.starttag(embed, "div", "", CLASS="regscope"))
    translator.body.append(f"<reg-scope{options}>")


def close_element(translator: HTML5Translator, _: Embed) -> None:
    translator.body.append("</reg-scope></div>\n")


def accept_plain_fences(_: Sphinx, config: Config) -> None:
    """Lets MyST files say ```regscope, which other Markdown readers show as code."""
    if "myst_fence_as_directive" in config:
        config.myst_fence_as_directive = {*config.myst_fence_as_directive, "regscope"}


def copy_site(app: Sphinx) -> None:
    site = app.config.regscope_site
    if app.builder.name not in INTERACTIVE_BUILDERS or URL.match(site):
        return
    folder = Path(app.confdir, site)
    if (folder / "regscope.js").is_file():
        shutil.copytree(folder, Path(app.outdir, "_static", "regscope"), dirs_exist_ok=True)
    else:
        logging.getLogger(__name__).warning(
            "%s has no regscope.js: set `regscope_site` to the site's folder or URL", folder
        )


def add_script(
    app: Sphinx, _page: str, _template: str, _context: object, tree: nodes.document | None
) -> None:
    if tree and tree.next_node(Embed):
        site = app.config.regscope_site
        folder = site.rstrip("/") if URL.match(site) else "regscope"
        app.add_js_file(f"{folder}/regscope.js", type="module")


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("regscope_site", "regscope", "html", str)
    app.add_config_value("regscope_command", "regscope", "env", str)
    app.add_directive("regscope", RegscopeDirective)
    app.add_node(Embed, html=(open_element, close_element))
    app.connect("config-inited", accept_plain_fences)
    app.connect("builder-inited", copy_site)
    app.connect("doctree-resolved", keep_plain_text)
    app.connect("html-page-context", add_script)
    return {"version": __version__, "parallel_read_safe": True, "parallel_write_safe": True}
