site_name: Scavenging
theme:
  name: mkdocs
  # Its highlighter would come from another site.
  highlightjs: false
extra_javascript:
  - path: regscope/fences.js
    type: module
