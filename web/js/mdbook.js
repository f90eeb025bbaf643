// For mdBook's `additional-js`, which cannot name a module and which moves the file that it names.
/* global path_to_root */
if (document.querySelector("code.language-regscope")) {
  // @ts-expect-error mdBook's template declares it.
  import(new URL(`${path_to_root}regscope/fences.js`, location.href).href);
}
