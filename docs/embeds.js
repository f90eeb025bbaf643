// Makes the manual's `regscope` blocks live, with the site that the manual is a folder of.
/* global path_to_root */
if (document.querySelector("code.language-regscope")) {
  // @ts-expect-error mdBook's template declares it.
  import(new URL(`${path_to_root}../fences.js`, location.href).href);
}
